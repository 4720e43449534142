// What circuits and pools get to hear of a report.
import type { Notice, Report } from "../../contract/protocol.ts";
import type { Instance } from "./instance.ts";
import { notify } from "./notices.ts";
import { forgetRevoked } from "./endings.ts";
import type { DagState } from "./state.ts";

export type Verdict = NonNullable<Notice["verdict"]>["result"] | undefined;

/** Tells the circuit and the pool how it ended, except the one that it now waits at. */
export function notifyGuards(
  state: DagState,
  instance: Instance,
  report: Report,
  held: Pick<Instance, "circuit" | "pool">,
  verdict: Verdict,
): void {
  const { outcome, circuit: pass, runId, taskId, mapIndex, token } = report;
  const address = { runId, taskId, mapIndex, token };
  const parkedOn = outcome.type === "parked" ? outcome.on : undefined;
  const resumesAt = outcome.type === "rescheduled" ? outcome.grant.wakeAtMs : undefined;

  const circuit = pass?.name ?? held.circuit;
  // A probe keeps its turn while it waits for a slot. Otherwise two instances could swap turn and slot for ever.
  if (parkedOn === "pool") instance.circuit = pass?.probe ? circuit : undefined;
  else if (circuit !== undefined && !parkedOn) {
    const counts = verdict === "success" ? instance.spec?.circuit?.windowMs === undefined : verdict !== undefined;
    const reason = outcome.type === "error" ? `${outcome.error.name}: ${outcome.error.message}` : undefined;
    if (counts || pass?.probe !== false) {
      notify(state, circuit, {
        ...address,
        verdict: verdict && pass && { result: verdict, epoch: pass.epoch, reason },
        holdUntilMs: resumesAt,
      });
    }
  }

  const pool = report.pool ?? held.pool;
  const holdsPool = outcome.type === "rescheduled" && outcome.decision.holdPool;
  if (pool !== undefined && parkedOn !== "pool")
    notify(state, pool, { ...address, holdUntilMs: holdsPool ? resumesAt : undefined });
}

/** A report that is late or repeated changes no instance. It only shows that its code no longer runs. */
export function onStaleReport(
  state: DagState,
  { outcome, circuit, pool, runId, taskId, mapIndex, token }: Report,
): void {
  forgetRevoked(state, token);
  if (outcome.type === "parked") return;
  for (const name of [circuit?.probe ? circuit.name : undefined, pool]) {
    if (name !== undefined) notify(state, name, { runId, taskId, mapIndex, token });
  }
}
