import type { Decision } from "../../contract/decision.ts";
import type { PolicyContext } from "../definition.ts";
import { type Duration, flag, optionsOf, positiveDuration, readOptions, wholeNumber } from "../options/kinds.ts";
import { HttpError, httpErrorOf } from "./http-error.ts";
import { ReadyPolicy } from "./ready-policy.ts";
import { askedWaitMs, isSlowDown, mayHideSlowDown } from "./slow-down.ts";

export interface HttpPolicyOptions {
  /** For how long one try may be rescheduled by a service that says "slow down". */
  rescheduleTimeout: Duration;
  maxReschedules?: number;
  /** The wait when the service names none. Default: the task's `retryDelay`. */
  delay?: Duration;
  /** A "slow down" also makes every other task in the pool wait. */
  holdPool?: boolean;
}

const httpPolicyOptions = optionsOf({
  rescheduleTimeout: positiveDuration,
  maxReschedules: wholeNumber(1).optional(),
  delay: positiveDuration.optional(),
  holdPool: flag.optional(),
});

/** "Now" or a time in the past must not become a hot loop. */
const SHORTEST_DELAY_MS = 1_000;

/** Reads a copy of the body, so that a later rule can still read the response. */
async function fromThrown(response: Response): Promise<HttpError> {
  const readsBody = mayHideSlowDown(response.status) && !response.bodyUsed && !response.body?.locked;
  return readsBody ? httpErrorOf(response.clone()) : new HttpError(response);
}

/**
 * Decides on an HttpError or a thrown Response. On any other error it answers "default", so that a network error or a
 * timeout is retried, and a rule after it in a list still has its say.
 */
export function httpPolicy(options: HttpPolicyOptions): ReadyPolicy {
  const { rescheduleTimeout, delay, ...rest } = readOptions("httpPolicy()", httpPolicyOptions, options);
  const reschedule: Decision = { action: "reschedule", rescheduleTimeoutMs: rescheduleTimeout, ...rest };

  async function decide({ error: thrown, now }: PolicyContext): Promise<Decision> {
    const error = thrown instanceof Response ? await fromThrown(thrown) : thrown;
    if (!(error instanceof HttpError)) return { action: "default" };
    const { status, message: reason } = error;
    if (isSlowDown(error, now.getTime())) {
      const askedMs = askedWaitMs(error, now.getTime(), delay);
      const waitMs = askedMs === undefined ? delay : Math.max(Math.ceil(askedMs), SHORTEST_DELAY_MS);
      return { ...reschedule, reason, delayMs: waitMs && Math.min(waitMs, rescheduleTimeout) };
    }
    if (status === 408 || status >= 500) return { action: "retry", reason };
    if (status >= 400) return { action: "fail", reason, countsAsFailure: status === 401 || status === 403 };
    return { action: "default" };
  }
  return new ReadyPolicy(decide, [{ ...reschedule, delayMs: rescheduleTimeout }]);
}
