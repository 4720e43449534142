import { formatDuration } from "../kernel/time/duration.ts";
import type { CircuitSnapshot } from "../../contract/history.ts";
import { circuitOwner } from "../kernel/names.ts";
import type { CircuitState } from "../../contract/states.ts";
import { NEVER } from "../kernel/storage/store.ts";
import { iso, isoOrNull } from "../kernel/values/text.ts";
import type { CircuitView } from "../../contract/views/guards.ts";

/** Half-open is only a matter of time, so no object has to wake for it. */
export function circuitState({ open }: Pick<CircuitSnapshot, "open">, now: number): CircuitState {
  if (!open) return "closed";
  return now < (open.resetAfterMs ?? NEVER) ? "open" : "half_open";
}

export const failuresInWindow = ({ spec, failuresMs }: Omit<CircuitSnapshot, "waiting">, now: number): number[] =>
  failuresMs.filter((at) => now - at < (spec.windowMs ?? NEVER));

export function describeCircuit(name: string, snapshot: CircuitSnapshot, now: number): CircuitView {
  const { spec, open, waiting } = snapshot;
  // While it is open, the count shows what opened it.
  const failures = open ? snapshot.failuresMs : failuresInWindow(snapshot, now);
  return {
    ...circuitOwner(name),
    state: circuitState(snapshot, now),
    failureCount: failures.length,
    maxFailures: spec.maxFailures,
    failures: failures.map(iso),
    window: spec.windowMs === undefined ? null : formatDuration(spec.windowMs),
    resetDelay: spec.resetDelayMs === undefined ? null : formatDuration(spec.resetDelayMs),
    whenOpen: spec.whenOpen,
    maxWait: spec.whenOpen === "wait" ? formatDuration(spec.maxWaitMs) : null,
    openedAt: isoOrNull(open?.atMs),
    openedReason: open?.reason ?? null,
    resetAfter: isoOrNull(open?.resetAfterMs),
    waiting,
  };
}
