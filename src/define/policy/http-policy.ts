import type { Decision } from "../../contract/decision.ts";
import type { PolicyContext } from "../definition.ts";
import { type Duration, flag, optionsOf, positiveDuration, readOptions, wholeNumber } from "../options/kinds.ts";
import { HttpError, httpErrorOf } from "./http-error.ts";
import { type Opinion, ReadyPolicy } from "./ready-policy.ts";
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
/** Causes can form a cycle. */
const DEEPEST_CAUSE = 20;

/** Reads a copy of the body, so that a later rule can still read the response. */
async function fromThrown(response: Response): Promise<HttpError> {
  const readsBody = mayHideSlowDown(response.status) && !response.bodyUsed && !response.body?.locked;
  return readsBody ? httpErrorOf(response.clone()) : new HttpError(response);
}

/** The error itself, or the nearest of its causes, that stands for a response. */
function findResponse(thrown: unknown): HttpError | Response | undefined {
  for (let depth = 0, link = thrown; depth < DEEPEST_CAUSE; depth++) {
    if (link instanceof HttpError || link instanceof Response) return link;
    link = link instanceof Error ? link.cause : undefined;
  }
  return undefined;
}

/**
 * Decides on an HttpError or a thrown Response, also as the `cause` of another error. On any other error it answers
 * "default", so that a network error or a timeout is retried, and a rule after it in a list still has its say.
 */
export function httpPolicy(options: HttpPolicyOptions): ReadyPolicy {
  const { rescheduleTimeout, delay, ...rest } = readOptions("httpPolicy()", httpPolicyOptions, options);
  const reschedule: Decision = { action: "reschedule", rescheduleTimeoutMs: rescheduleTimeout, ...rest };

  function judge(error: HttpError, now: Date): Decision {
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

  async function decide({ error, now }: PolicyContext): Promise<Opinion> {
    const found = findResponse(error);
    if (!found) return { action: "default" };
    const decision = judge(found instanceof Response ? await fromThrown(found) : found, now);
    // Code may have wrapped the error in order to give it another meaning, for which a later rule stands.
    return found === error ? decision : { ...decision, isTentative: true };
  }
  return new ReadyPolicy(decide, [{ ...reschedule, delayMs: rescheduleTimeout }]);
}
