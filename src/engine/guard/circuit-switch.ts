// Opening and closing a circuit, with the history and the one alert that each incident gets.
import type { Alert } from "../../contract/alert.ts";
import { circuitOwner } from "../kernel/names.ts";
import { clip, iso } from "../kernel/values/text.ts";
import type { CircuitEventKind } from "../../contract/views/guards.ts";
import type { Circuit, GuardState } from "./state.ts";

/** A service that has just recovered gets its waiters in groups that begin this small, and double. */
const FIRST_RELEASE = 2;
export const LARGEST_RELEASE = 256;

export function describeOwner(name: string): string {
  const { dagId, taskId, key } = circuitOwner(name);
  if (dagId === null) return `circuit "${key}"`;
  return `circuit of DAG "${dagId}", task "${taskId}"${key === null ? "" : `, key "${key}"`}`;
}

function raise(state: GuardState, kind: Alert["kind"], what: string): void {
  if (!state.raisesAlerts) return;
  const { dagId, taskId } = circuitOwner(state.name);
  const id = state.nextId();
  const message = clip(`The ${describeOwner(state.name)} ${what}`);
  const alert: Alert = {
    id: `${state.name}/${id}`,
    kind,
    message,
    at: iso(state.now),
    dagId: dagId ?? undefined,
    taskId: taskId ?? undefined,
  };
  state.outgoing.addAlert(id, alert);
}

function flip(state: GuardState, circuit: Circuit, event: CircuitEventKind, reason: string, actor?: string): void {
  circuit.epoch++;
  circuit.probe = circuit.nextProbeAt = circuit.release = undefined;
  state.circuitChanged();
  state.outbox.add({
    kind: "circuitEvent",
    name: state.name,
    seq: state.nextId(),
    atMs: state.now,
    event,
    reason,
    actor,
  });
}

export function openCircuit(
  state: GuardState,
  circuit: Circuit,
  reason: string,
  byHand?: { actor: string; untilMs?: number },
): void {
  const { resetDelayMs, whenOpen } = circuit.spec;
  const wasOpen = circuit.open !== undefined;
  const afterDelay = resetDelayMs === undefined ? undefined : state.now + resetDelayMs;
  circuit.open = { atMs: state.now, reason: clip(reason, 500), resetAfterMs: byHand ? byHand.untilMs : afterDelay };
  circuit.openedByHand = byHand !== undefined;
  flip(state, circuit, byHand ? "opened_by_hand" : wasOpen ? "reopened" : "opened", circuit.open.reason, byHand?.actor);
  // Those that only waited for the probe's verdict come back to be skipped or failed.
  if (whenOpen !== "wait") circuit.release = { at: state.now, size: LARGEST_RELEASE };
  if (!wasOpen) raise(state, "circuit_opened", `opened: ${reason}`);
}

export function closeCircuit(state: GuardState, circuit: Circuit, actor?: string): void {
  const wasOpen = circuit.open !== undefined;
  const reason = actor === undefined ? "The probe succeeded" : `Reset by ${actor}`;
  circuit.open = undefined;
  circuit.failuresMs = [];
  flip(state, circuit, actor === undefined ? "closed" : "reset", reason, actor);
  circuit.release = { at: state.now, size: FIRST_RELEASE };
  if (wasOpen) raise(state, "circuit_closed", `closed: ${reason}`);
}
