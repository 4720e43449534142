// A deploy can take away the circuit, the pool or the `dependsOnPast` that a task waits for. Nothing would end that wait.
import { isGuardedBy } from "../../kernel/names.ts";
import type { Dag } from "../dag.ts";
import { channels } from "../model/channels.ts";
import { enqueue, firstOn } from "../tasks/move.ts";
import { lookAgain, nextPastWaiter, pastWaiters } from "./past.ts";

/** Lets go of what waits on a TaskObject that no task of the DAG uses any more. Returns false if some is left. */
function freeStranded(dag: Dag, name: string): boolean {
  if (dag.spec?.tasks.some((task) => isGuardedBy(dag.id, task, name))) return true;
  for (let next; (next = firstOn(dag, channels.guard(name)));) {
    enqueue(dag, next);
    if (!dag.commit.mayTakeMore()) return false;
  }
  return true;
}

export function fireBackstops(dag: Dag): void {
  dag.backstops.fire(
    (name) => dag.runs.channels.first(channels.guard(name)) !== undefined,
    (name) => {
      if (!freeStranded(dag, name)) return false;
      dag.notices.add(name);
      return true;
    },
  );
}

export function freeFromDroppedPast(dag: Dag): void {
  const left = dag.pastCheck.step(dag.sizes.rowsPerScan, (afterSeq) => {
    const run = nextPastWaiter(dag, afterSeq);
    if (run?.tasks.some((task) => !task.spec?.dependsOnPast && pastWaiters(dag, task).length > 0)) lookAgain(dag, run);
    return run?.header.seq;
  });
  if (left === "more") dag.commit.leaveRest();
}
