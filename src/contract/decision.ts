/** A retry policy's answer, checked and in milliseconds. */
export interface Decision {
  action: "default" | "fail" | "retry" | "reschedule";
  delayMs?: number;
  reason?: string;
  maxReschedules?: number;
  rescheduleTimeoutMs?: number;
  countsAsFailure?: boolean;
  /** With a reschedule: no task starts in this task's pool until the delay is over. */
  holdPool?: boolean;
  /** With a retry or a reschedule: the steps are dropped, and the idempotency keys are new. */
  fresh?: boolean;
}
