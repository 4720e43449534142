// Who gets through a circuit, and what their results do to it.
import type { Admission, AdmitRequest } from "../../contract/guard-protocol.ts";
import type { Notice } from "../../contract/protocol.ts";
import type { CircuitSpec } from "../../contract/spec.ts";
import { NEVER } from "../kernel/storage/store.ts";
import { formatDuration } from "../kernel/time/duration.ts";
import { iso, plural } from "../kernel/values/text.ts";
import { callerOf, instanceKey } from "./caller.ts";
import { closeCircuit, LARGEST_RELEASE, openCircuit } from "./circuit-switch.ts";
import { circuitState, failuresInWindow } from "./circuit-view.ts";
import type { Circuit, GuardState } from "./state.ts";

const RELEASE_STEP_MS = 250;
/** How long a turn or a slot is kept for a waiter that is being woken. */
export const RESERVATION_MS = 60_000;

export const newCircuit = (spec: CircuitSpec): Circuit => ({ spec, failuresMs: [], epoch: 0 });

export function configureCircuit(state: GuardState, spec: CircuitSpec): Circuit {
  const known = state.circuit;
  const circuit = known ?? state.addCircuit(newCircuit(spec));
  // A map can have 10,000 keys, and history has nothing to say of one that has not failed.
  if (!known && spec.split) return circuit;
  // Through JSON, since the stored settings have lost their undefined fields.
  if (known && JSON.stringify(known.spec) === JSON.stringify(spec)) return circuit;
  circuit.spec = spec;
  if (circuit.open && !circuit.openedByHand) {
    circuit.open.resetAfterMs = spec.resetDelayMs === undefined ? undefined : circuit.open.atMs + spec.resetDelayMs;
  }
  if (circuit.open && spec.whenOpen !== "wait") circuit.release = { at: state.now, size: LARGEST_RELEASE };
  state.circuitChanged();
  return circuit;
}

function describeOpen({ atMs, reason, resetAfterMs }: NonNullable<Circuit["open"]>): string {
  const until = resetAfterMs === undefined ? "it is reset" : iso(resetAfterMs);
  return `Circuit open: ${reason} (since ${iso(atMs)}, until ${until})`;
}

function isTurnFree(state: GuardState, circuit: Circuit): boolean {
  return (circuit.probe?.expiresAt ?? 0) <= state.now && (circuit.nextProbeAt ?? 0) <= state.now;
}

export function admitToCircuit(state: GuardState, circuit: Circuit, dagId: string, request: AdmitRequest): Admission {
  const { open, epoch, spec, probe } = circuit;
  const caller = callerOf(dagId, request);
  const park = (reason: string, untilMs: number | undefined): Admission => {
    state.line.join(dagId, request, 0);
    return { type: "park", reason, untilMs };
  };
  const isCurrent = state.line.leave(caller);
  if (!open) return { type: "pass", epoch, probe: false };
  if (circuitState(circuit, state.now) === "open") {
    const note = describeOpen(open);
    return spec.whenOpen === "wait" ? park(note, open.resetAfterMs) : { type: "refuse", action: spec.whenOpen, note };
  }

  const key = instanceKey(caller);
  const isItsTurn = probe?.key === key && probe.token <= caller.token && !probe.revoked;
  if (isCurrent && (isItsTurn || (isTurnFree(state, circuit) && state.line.length === 0))) {
    circuit.probe = { key, token: caller.token, expiresAt: state.now + request.holdMs };
    return { type: "pass", epoch, probe: true };
  }
  return park(
    `Circuit half open: it waits for the verdict of one probe. It opened for ${open.reason}`,
    circuit.nextProbeAt,
  );
}

function countResult(state: GuardState, circuit: Circuit, { result, reason }: NonNullable<Notice["verdict"]>): void {
  const { windowMs, maxFailures, countRetries } = circuit.spec;
  if (result === "success") {
    if (windowMs !== undefined || circuit.failuresMs.length === 0) return;
    circuit.failuresMs = [];
    return state.circuitChanged();
  }
  if (result === "failedTry" && !countRetries) return;
  circuit.failuresMs = [...failuresInWindow(circuit, state.now), state.now];
  state.circuitChanged();
  if (circuit.failuresMs.length < maxFailures) return;
  const span = windowMs === undefined ? "in a row" : `within ${formatDuration(windowMs)}`;
  openCircuit(state, circuit, `${plural(circuit.failuresMs.length, "failure")} ${span}, the last with ${reason}`);
}

export function noticeToCircuit(state: GuardState, circuit: Circuit, dagId: string, notice: Notice): void {
  const caller = callerOf(dagId, notice);
  const { probe } = circuit;
  // A result from before the circuit last opened or closed says nothing about the service now.
  const verdict = notice.verdict?.epoch === circuit.epoch ? notice.verdict : undefined;
  state.line.leave(caller);
  if (!circuit.open) return verdict && countResult(state, circuit, verdict);
  if (probe?.key !== instanceKey(caller) || probe.token > caller.token) return;
  if (probe.revoked && probe.token !== caller.token) return;

  if (verdict?.result === "success") closeCircuit(state, circuit);
  else if (verdict) openCircuit(state, circuit, `the probe failed with ${verdict.reason}`);
  else if (notice.graceUntilMs !== undefined) {
    circuit.probe = {
      ...probe,
      token: caller.token,
      expiresAt: Math.min(probe.expiresAt, notice.graceUntilMs),
      revoked: true,
    };
  } else {
    circuit.probe = undefined;
    circuit.nextProbeAt = notice.holdUntilMs;
  }
}

function releaseGroup(state: GuardState, circuit: Circuit, size: number): void {
  for (let left = size, waiter; left > 0 && (waiter = state.line.first()); left--) {
    state.line.leave(waiter);
    state.outgoing.wakeNow(waiter);
  }
  const next = { at: state.now + RELEASE_STEP_MS, size: Math.min(size * 2, LARGEST_RELEASE) };
  circuit.release = state.line.length > 0 ? next : undefined;
}

/** A waiter that outlasts `maxWait` is one that its DagObject never heard of. Returns when to look again. */
function dropForgottenWaiter(state: GuardState, { spec }: Circuit): number {
  const oldest = state.line.first();
  if (!oldest) return NEVER;
  const overdueAt = oldest.since + spec.maxWaitMs + RESERVATION_MS;
  if (overdueAt > state.now) return overdueAt;
  state.line.leave(oldest);
  state.outgoing.wakeNow(oldest);
  return state.now;
}

/** Lets waiters go, or gives the oldest the probe's turn. Returns when to look again. */
export function tendCircuit(state: GuardState, circuit: Circuit): number {
  const halfOpen = circuitState(circuit, state.now) === "half_open";
  if (halfOpen) circuit.release = undefined;
  if (circuit.release && circuit.release.at <= state.now) releaseGroup(state, circuit, circuit.release.size);
  if (state.line.length === 0) return NEVER;
  if (!halfOpen)
    return Math.min(circuit.release?.at ?? NEVER, circuit.open?.resetAfterMs ?? dropForgottenWaiter(state, circuit));

  if (isTurnFree(state, circuit) || state.passedOver.has(circuit.probe?.reservedForDag ?? "")) {
    const oldest = state.line.next();
    if (!oldest) return NEVER;
    state.line.leave(oldest);
    state.outgoing.wakeNow(oldest);
    const expiresAt = state.now + RESERVATION_MS;
    circuit.probe = { key: instanceKey(oldest), token: oldest.token, expiresAt, reservedForDag: oldest.dagId };
  }
  return Math.max(circuit.probe?.expiresAt ?? 0, circuit.nextProbeAt ?? 0);
}
