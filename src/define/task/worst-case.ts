import { backoffMs } from "../../engine/kernel/time/backoff.ts";
import type { Decision } from "../../contract/decision.ts";
import type { TaskSpec } from "../../contract/spec.ts";

/** Any delay has reached its cap by then. */
const MOST_DOUBLINGS = 50;

function retryWaitMs({ retries, retry }: TaskSpec, decisions: readonly Decision[]): number {
  const statedMs = Math.max(0, ...decisions.map(({ action, delayMs }) => (action === "retry" ? (delayMs ?? 0) : 0)));
  const delayMs = (earlier: number): number => Math.max(backoffMs(retry, earlier), statedMs);
  const growing = Math.min(retries, retry.exponential ? MOST_DOUBLINGS : 0);
  let totalMs = (retries - growing) * delayMs(growing);
  for (let earlier = 0; earlier < growing; earlier++) totalMs += delayMs(earlier);
  return totalMs;
}

/** For one try. Rules share one count and one clock, so with several this is an upper bound. */
function rescheduleWaitMs({ retry }: TaskSpec, decisions: readonly Decision[]): number {
  return decisions
    .filter(({ action }) => action === "reschedule")
    .map(({ delayMs = retry.delayMs, maxReschedules, rescheduleTimeoutMs = Infinity }) =>
      Math.min(rescheduleTimeoutMs, maxReschedules === undefined ? Infinity : maxReschedules * delayMs),
    )
    .reduce((sum, waitMs) => sum + waitMs, 0);
}

/** The longest that an instance can wait by its own settings. A line for a pool or a worker is not counted. */
export function worstCaseWaitMs(spec: TaskSpec, decisions: readonly Decision[] | null): number | null {
  const tries = spec.retries + 1;
  const policyMs = decisions ? retryWaitMs(spec, decisions) + tries * rescheduleWaitMs(spec, decisions) : Infinity;
  const circuitMs = spec.circuit?.whenOpen === "wait" ? spec.circuit.maxWaitMs : 0;
  const ownMs = spec.waitMs === undefined ? policyMs + tries * circuitMs : spec.waitMs + circuitMs;
  const worstMs = Math.min(ownMs, spec.deadlineMs ?? Infinity);
  return Number.isFinite(worstMs) ? worstMs : null;
}
