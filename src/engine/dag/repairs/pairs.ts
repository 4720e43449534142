// What a clear means for a set-up and its teardown.
import { Refusal } from "../../kernel/refusal.ts";
import type { Dag } from "../dag.ts";
import type { Instance, Run } from "../model/run.ts";
import { mayHaveBegun } from "../tasks/teardowns.ts";
import type { Reach } from "./followers.ts";

function isTornDown({ tries, state, items, run, shape }: Instance): boolean {
  if (run.header.tornDown?.includes(shape.id)) return true;
  return tries.count > tries.beforeClear || state === "running" || state === "success" || items !== undefined;
}

const pairsOf = (run: Run): { setup: Instance; teardown: Instance; between: ReadonlySet<number> }[] =>
  run.graph.pairs.map((pair) => ({ ...pair, setup: run.task(pair.setup), teardown: run.task(pair.teardown) }));

/** The set-ups and teardowns that must run again for these tasks to. What is still set up is used as it is. */
export const pairsToRedo = (run: Run, cleared: Instance[]): Instance[] =>
  pairsOf(run).flatMap(({ setup, teardown, between }) => {
    if (!cleared.some((task) => task === setup || between.has(task.position))) return [];
    return isTornDown(teardown) ? [setup, teardown] : teardown.ended ? [teardown] : [];
  });

/**
 * Under its old key, a service would answer a set-up with what has been torn down, so those of `resets` get new ones.
 * Under a new key, it would make a second beside what is still there, so that is refused.
 */
export function pairsToRenew(run: Run, resets: Reach, fresh: boolean): Set<Instance> {
  const renewed = new Set<Instance>();
  for (const { setup, teardown } of pairsOf(run)) {
    if (!resets.has(setup)) continue;
    if (isTornDown(teardown)) renewed.add(setup).add(teardown);
    else if (fresh && !teardown.ended && mayHaveBegun(setup)) {
      const cause = `"${setup.name}" has not been torn down, and with new keys "${teardown.name}" would miss what it has made.`;
      throw new Refusal("conflict", `${cause} Cancel the run first, or clear it without fresh.`);
    }
  }
  return renewed;
}

/** To be called before the resets. A teardown that is cleared by itself has still done its work. */
export function rememberTornDown(dag: Dag, run: Run, resets: Reach): void {
  if (run.graph.pairs.length === 0) return;
  const gone = pairsOf(run).filter(({ setup, teardown }) => isTornDown(teardown) && !resets.has(setup));
  dag.runs.editHeader(run).tornDown = gone.length > 0 ? gone.map(({ teardown }) => teardown.shape.id) : undefined;
}
