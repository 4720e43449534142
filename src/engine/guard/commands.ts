// The rule behind each call that a TaskObject takes, and what every one of its commits does last.
import type { InputOf, OutputOf, TaskCommands } from "../../contract/commands.ts";
import type { CircuitSnapshot, HistoryRecord } from "../../contract/history.ts";
import { circuitOwner } from "../kernel/names.ts";
import type { HistoryBatch } from "../kernel/outbox.ts";
import type { Admission, GuardRequest } from "../../contract/protocol.ts";
import { NEVER } from "../kernel/store.ts";
import { iso } from "../kernel/values/text.ts";
import type { CircuitView } from "../../contract/views/guards.ts";
import { closeCircuit, describeOwner, openCircuit } from "./circuit-switch.ts";
import { describeCircuit } from "./circuit-view.ts";
import { admitToCircuit, configureCircuit, newCircuit, noticeToCircuit, tendCircuit } from "./circuit.ts";
import { admitToPool, configurePool, describePool, expireSlots, noticeToPool, tendPool } from "./pool.ts";
import type { Circuit, GuardState } from "./state.ts";
import { reschedule } from "./wakes.ts";

function hearNotices(state: GuardState, { dagId, batches }: GuardRequest): void {
  if (batches.length === 0) return;
  const { circuit, pool, heard } = state.meta;
  let mark = heard.find(([id]) => id === dagId);
  if (!mark) heard.push((mark = [dagId, 0]));
  for (const { seq, notices } of batches) {
    if (seq <= mark[1]) continue;
    // The mark is stored with the next change. A notice that changed nothing can be heard again without harm.
    mark[1] = seq;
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
  expireSlots(state);
  hearNotices(state, request);
  if (circuit) return admit.map((one) => admitToCircuit(state, circuit, dagId, one));
  return pool ? admit.map((one) => admitToPool(state, pool, dagId, one)) : [];
}

const snapshotOf = (state: GuardState, { spec, failuresMs, open }: Circuit): CircuitSnapshot => ({
  spec,
  failuresMs,
  open,
  waiting: state.meta.waiting,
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
    behind: state.meta.circuitUnsent === true || state.alertDueAt !== NEVER,
  }),
  reschedule,
  // Asking after a circuit that was never used stores nothing.
  getCircuit: (state, { spec }) => view(state, { ...(state.meta.circuit ?? newCircuit(spec)), spec }),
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
    auditCircuit(state, actor, "circuit.reset", "reset");
    return view(state, circuit);
  },
  getPool(state, { spec }) {
    expireSlots(state);
    return describePool(state, configurePool(state, spec));
  },
  resizePool(state, { spec, slots, actor }) {
    const pool = configurePool(state, spec);
    pool.resizedTo = slots ?? undefined;
    state.metaChanged = true;
    tendPool(state, pool);
    const resized = describePool(state, pool);
    state.audit(actor, "pool.resize", `The pool "${resized.name}": ${resized.slots} slots`);
    return resized;
  },
};

/** Returns when the object must wake next. */
export function settleGuard(state: GuardState): number {
  const { circuit, pool } = state.meta;
  const tendAt = Math.min(circuit ? tendCircuit(state, circuit) : NEVER, pool ? tendPool(state, pool) : NEVER);
  state.saveOutboxAndMeta();
  const sendAt = Math.max(state.pausedUntil, Math.min(state.wakeDueAt, state.alertDueAt));
  return Math.min(tendAt, sendAt, state.outbox.sendAt);
}

export function takeGuardHistory(state: GuardState): HistoryBatch {
  const { circuit, circuitUnsent } = state.meta;
  const snapshot = circuit && circuitUnsent ? JSON.stringify(snapshotOf(state, circuit)) : undefined;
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
    state.meta.circuitUnsent = undefined;
    state.metaChanged = true;
  };
  return state.outbox.take(state, { records, settle }, () => taken && state.meta.circuitUnsent === true);
}
