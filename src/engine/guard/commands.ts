// The rule behind each call that a TaskObject takes, and what every one of its commits does last.
import type { InputOf, OutputOf, TaskCommands } from "../../contract/commands.ts";
import type { Admission, GuardRequest, RescheduleAnswer, RescheduleRequest } from "../../contract/guard-protocol.ts";
import type { CircuitSnapshot, HistoryRecord } from "../../contract/history.ts";
import type { CircuitView } from "../../contract/views/guards.ts";
import { circuitOwner } from "../kernel/names.ts";
import type { HistoryBatch } from "../kernel/storage/outbox.ts";
import { NEVER } from "../kernel/storage/store.ts";
import { iso } from "../kernel/values/text.ts";
import { callerOf, instanceKey } from "./caller.ts";
import { closeCircuit, describeOwner, openCircuit } from "./circuit-switch.ts";
import { describeCircuit } from "./circuit-view.ts";
import { admitToCircuit, configureCircuit, newCircuit, noticeToCircuit, tendCircuit } from "./circuit.ts";
import { describePool } from "./pool-view.ts";
import { admitToPool, configurePool, noticeToPool, tendPool } from "./pool.ts";
import { judgeReschedule } from "./reschedule.ts";
import type { Circuit, GuardState } from "./state.ts";

function hearNotices(state: GuardState, { dagId, batches }: GuardRequest): void {
  const { circuit, pool } = state;
  for (const { seq, notices } of batches) {
    if (!state.hear(dagId, seq)) continue;
    for (const notice of notices) {
      if (circuit) noticeToCircuit(state, circuit, dagId, notice);
      if (pool) noticeToPool(state, pool, dagId, notice);
    }
  }
}

function guard(state: GuardState, request: GuardRequest): Admission[] {
  const { dagId, admit } = request;
  const circuit = request.circuit && configureCircuit(state, request.circuit);
  const pool = request.pool && configurePool(state, request.pool);
  state.holders.expire();
  hearNotices(state, request);
  if (circuit) return admit.map((one) => admitToCircuit(state, circuit, dagId, one));
  return pool ? admit.map((one) => admitToPool(state, pool, dagId, one)) : [];
}

function reschedule(state: GuardState, request: RescheduleRequest): RescheduleAnswer {
  const answer = judgeReschedule(request, state.now);
  if ("grant" in answer) {
    const caller = callerOf(request.dagId, request);
    const counter = `${instanceKey(caller)}/${request.clears}/${request.tryNumber}/${request.source}`;
    state.outgoing.wakeAt(answer.grant.wakeAtMs, counter, { ...caller, count: answer.grant.count });
  }
  return answer;
}

const snapshotOf = (state: GuardState, { spec, failuresMs, open }: Circuit): CircuitSnapshot => ({
  spec,
  failuresMs,
  open,
  waiting: state.line.length,
});

const view = (state: GuardState, circuit: Circuit): CircuitView =>
  describeCircuit(state.name, snapshotOf(state, circuit), state.now);

const auditCircuit = (state: GuardState, actor: string, action: string, detail: string): void =>
  state.audit(
    actor,
    action,
    `The ${describeOwner(state.name)}: ${detail}`,
    circuitOwner(state.name).dagId ?? undefined,
  );

export const guardRules: {
  [Name in Exclude<keyof TaskCommands, "syncHistory">]: (
    state: GuardState,
    input: InputOf<TaskCommands[Name]>,
  ) => OutputOf<TaskCommands[Name]>;
} = {
  guard: (state, request) => ({
    admissions: guard(state, request),
    behind: state.isCircuitUnsent || state.outgoing.owesAlert,
  }),
  closedEpoch: ({ circuit }, { spec }) =>
    circuit && !circuit.open && JSON.stringify(circuit.spec) === JSON.stringify(spec) ? circuit.epoch : null,
  reschedule,
  // Asking after a circuit that was never used stores nothing.
  getCircuit: (state, { spec }) => view(state, { ...(state.circuit ?? newCircuit(spec)), spec }),
  openCircuit(state, { spec, actor, reason, untilMs }) {
    const circuit = configureCircuit(state, spec);
    const why = `opened by ${actor}${reason === undefined ? "" : `: ${reason}`}`;
    openCircuit(state, circuit, why, { actor, untilMs });
    auditCircuit(state, actor, "circuit.open", `${why}, until ${untilMs === undefined ? "it is reset" : iso(untilMs)}`);
    return view(state, circuit);
  },
  resetCircuit(state, { spec, actor }) {
    const circuit = configureCircuit(state, spec);
    closeCircuit(state, circuit, actor);
    state.circuitChanged();
    auditCircuit(state, actor, "circuit.reset", "reset");
    return view(state, circuit);
  },
  getPool(state, { spec, key }) {
    state.holders.expire();
    return describePool(state, configurePool(state, spec), key);
  },
  resizePool(state, { spec, slots, actor }) {
    const pool = configurePool(state, spec);
    pool.resizedTo = slots ?? undefined;
    state.shares.lookAtAll();
    tendPool(state, pool);
    const resized = describePool(state, pool);
    state.audit(actor, "pool.resize", `The pool "${resized.name}": ${resized.slots} slots`);
    return resized;
  },
};

/** Returns when the object must wake next. */
export function settleGuard(state: GuardState): number {
  const { circuit, pool } = state;
  const tendAt = Math.min(circuit ? tendCircuit(state, circuit) : NEVER, pool ? tendPool(state, pool) : NEVER);
  state.saveOutboxAndMeta();
  return Math.min(tendAt, state.outgoing.dueAt, state.outbox.sendAt);
}

export function takeGuardHistory(state: GuardState): HistoryBatch {
  const { circuit } = state;
  const snapshot = circuit && state.isCircuitUnsent ? JSON.stringify(snapshotOf(state, circuit)) : undefined;
  const records: HistoryRecord[] = [];
  if (snapshot)
    records.push({
      kind: "circuit",
      name: state.name,
      version: state.nextId(),
      snapshot: JSON.parse(snapshot) as CircuitSnapshot,
    });
  let taken = false;
  const settle = (written: boolean): void => {
    taken = true;
    if (!written || !circuit || snapshot !== JSON.stringify(snapshotOf(state, circuit))) return;
    state.circuitSent();
  };
  return state.outbox.take({ records, settle }, () => taken && state.isCircuitUnsent);
}
