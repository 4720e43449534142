import type { Decision } from "../../core/decision.ts";
import type { PolicyContext } from "../definition.ts";
import { type Duration, flag, optionsOf, positiveDuration, readOptions, wholeNumber } from "../option-kinds.ts";
import { HttpError } from "./http-error.ts";
import { ReadyPolicy } from "./ready-policy.ts";

export interface HttpPolicyOptions {
  /** For how long one try may be rescheduled by 429 and 503. */
  rescheduleTimeout: Duration;
  maxReschedules?: number;
  /** The wait when there is no usable Retry-After. Default: the task's `retryDelay`. */
  delay?: Duration;
  /** A 429 or 503 also makes every other task in the pool wait. */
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

function retryAfterMs(header: string | null, nowMs: number): number | undefined {
  const text = header?.trim() ?? "";
  if (/^\d+(\.\d+)?$/.test(text)) return Math.max(Math.ceil(Number(text) * 1000), SHORTEST_DELAY_MS);
  // Date.parse alone would read junk such as "-3" as a year.
  if (!/\d\d:\d\d:\d\d/.test(text)) return undefined;
  // HTTP's oldest date format names no zone and means GMT.
  const atMs = Date.parse(/:\d\d \d{4}$/.test(text) ? `${text} GMT` : text);
  return Number.isNaN(atMs) ? undefined : Math.max(atMs - nowMs, SHORTEST_DELAY_MS);
}

/**
 * Decides on an HttpError by its status. On any other error it answers "default", so that a network error or a
 * timeout is retried, and a rule after it in a list still has its say.
 */
export function httpPolicy(options: HttpPolicyOptions): ReadyPolicy {
  const { rescheduleTimeout, delay, ...rest } = readOptions("httpPolicy()", httpPolicyOptions, options);
  const reschedule: Decision = { action: "reschedule", rescheduleTimeoutMs: rescheduleTimeout, ...rest };

  function decide({ error, now }: PolicyContext): Decision {
    if (!(error instanceof HttpError)) return { action: "default" };
    const { status, message: reason } = error;
    if (status === 429 || status === 503) {
      const askedMs = retryAfterMs(error.retryAfter, now.getTime()) ?? delay;
      return { ...reschedule, reason, delayMs: askedMs && Math.min(askedMs, rescheduleTimeout) };
    }
    if (status === 408 || status >= 500) return { action: "retry", reason };
    if (status >= 400) return { action: "fail", reason, countsAsFailure: status === 401 || status === 403 };
    return { action: "default" };
  }
  return new ReadyPolicy(decide, [{ ...reschedule, delayMs: rescheduleTimeout }]);
}
