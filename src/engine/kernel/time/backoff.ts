import type { Backoff } from "../../../contract/spec.ts";

/** The delay after `earlier` delays have already been waited. */
export const backoffMs = ({ delayMs, exponential, maxDelayMs }: Backoff, earlier: number): number =>
  Math.min(exponential ? delayMs * 2 ** Math.min(earlier, 50) : delayMs, maxDelayMs);

export const doubling = (delayMs: number, maxDelayMs: number): Backoff => ({ delayMs, exponential: true, maxDelayMs });
