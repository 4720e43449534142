// What circuits and pools get to hear of a report.
import type { InstanceAddress, Notice, Report } from "../../../contract/protocol.ts";
import type { Dag } from "../dag.ts";
import { channels } from "../model/channels.ts";
import type { Instance } from "../model/run.ts";
import { enqueue, firstOn } from "../tasks/move.ts";
import { noteStopped } from "../tasks/teardowns.ts";
import { releaseIfUnwanted } from "../waits/wake.ts";

export type Verdict = NonNullable<Notice["verdict"]>["result"] | undefined;

/** Should the pool have another in mind, this one is only parked again. */
function wakeSuccessor(dag: Dag, pool: string): InstanceAddress | undefined {
  const next = firstOn(dag, channels.guard(pool));
  if (!next?.guards) return undefined;
  enqueue(dag, next);
  const { token, pool: stillWanted } = next.guards;
  return stillWanted === undefined ? undefined : { runId: next.run.header.runId, ...next.ref, token };
}

/** Tells the circuit and the pool how it ended, except the one that it now waits at. `held` is from before the lease. */
export function notifyGuards(
  dag: Dag,
  { spec }: Instance,
  report: Report,
  held: Instance["guards"],
  verdict: Verdict,
): void {
  const { outcome, circuit: pass, runId, taskId, mapIndex, token } = report;
  const address = { runId, taskId, mapIndex, token };
  const parkedOn = outcome.type === "parked" ? outcome.on : undefined;
  const resumesAt = outcome.type === "rescheduled" ? outcome.grant.wakeAtMs : undefined;

  const circuit = pass?.name ?? held?.circuit;
  const counts = verdict === "success" ? spec?.circuit?.windowMs === undefined : verdict !== undefined;
  if (circuit !== undefined && !parkedOn && (counts || pass?.probe !== false)) {
    const reason = outcome.type === "error" ? `${outcome.error.name}: ${outcome.error.message}` : undefined;
    const told = verdict && pass && { result: verdict, epoch: pass.epoch, reason };
    dag.notices.add(circuit, { ...address, verdict: told, holdUntilMs: resumesAt });
  }

  const pool = report.pool ?? held?.pool;
  const holdsPool = outcome.type === "rescheduled" && outcome.decision.holdPool;
  if (pool !== undefined && parkedOn !== "pool") {
    const successor = report.handsOver && !holdsPool ? wakeSuccessor(dag, pool) : undefined;
    dag.notices.add(pool, {
      ...address,
      ...(holdsPool && { holdUntilMs: resumesAt, poolKey: report.poolKey }),
      successor,
    });
  }
  // A deploy has moved the task to another pool since it was woken.
  if (held?.pool !== undefined && held.pool !== pool) dag.notices.add(held.pool, address);
}

/** A report that is late or repeated changes no instance. It only shows that its code no longer runs. */
export function onStaleReport(dag: Dag, { outcome, circuit, pool, runId, taskId, mapIndex, token }: Report): void {
  const address = { runId, taskId, mapIndex, token };
  dag.slots.freeRevoked(token);
  noteStopped(dag, runId, token);
  for (const name of [circuit?.probe ? circuit.name : undefined, outcome.type === "parked" ? outcome.name : pool]) {
    if (name === undefined) continue;
    if (outcome.type === "parked") releaseIfUnwanted(dag, name, address);
    else dag.notices.add(name, address);
  }
}
