import type { PolicyContext } from "../definition.ts";
import type { Duration } from "../options/kinds.ts";
import type { ReadyPolicy } from "./ready-policy.ts";

interface DecisionDetails {
  /** Default: the task's `retryDelay`. */
  delay?: Duration;
  /** Shown as the instance's `retryReason`. */
  reason?: string;
  /** False keeps this failure out of the task's circuit. */
  countsAsFailure?: boolean;
  /** With a retry or a reschedule: drops the task's steps, and gives it new idempotency keys. */
  fresh?: boolean;
}

interface RescheduleDetails {
  /** How often one try may be rescheduled. */
  maxReschedules?: number;
  /** For how long after its first reschedule one try may be rescheduled. */
  rescheduleTimeout?: Duration;
  /** No task starts in this task's pool until the delay is over. */
  holdPool?: boolean;
}

type Bounded = { maxReschedules: number } | { rescheduleTimeout: Duration };

export type RetryDecision = DecisionDetails &
  (
    | ({ action: "reschedule" } & RescheduleDetails & Bounded)
    | { action: "default" | "fail" | "retry"; maxReschedules?: never; rescheduleTimeout?: never; holdPool?: never }
  );

export type ErrorClass = abstract new (...parameters: never[]) => unknown;

interface Matcher {
  /** An error class (subclasses match), a list of them, or a predicate. Default: every error. */
  on?: ErrorClass | readonly ErrorClass[] | ((error: Error) => boolean | Promise<boolean>);
}

export type RetryRule = RetryDecision & Matcher;

type Entry<Decision, Params> =
  | (Decision & Matcher)
  | ((context: PolicyContext<Params>) => Decision | undefined | Promise<Decision | undefined>)
  | ReadyPolicy;

type OneOrMany<Item> = Item | readonly Item[];

/** In a list, the first answer other than "default" wins. */
export type RetryPolicy<Params = unknown> = OneOrMany<Entry<RetryDecision, Params>>;

/** What a policy in an unannotated constant looks like: TypeScript has widened its `action` to `string`. */
export type LoosePolicy<Params = unknown> = OneOrMany<
  Entry<{ action: string } & DecisionDetails & RescheduleDetails, Params>
>;

type ActionOf<Policy> = Policy extends readonly (infer Item)[]
  ? ActionOf<Item>
  : Policy extends (...parameters: never[]) => infer Answer
    ? ActionOf<Awaited<Answer>>
    : Policy extends { action: infer Action }
      ? Action
      : never;

/** Holds a policy to its bounds wherever its actions are known, and leaves a widened one to the checks at run time. */
export type PolicyOption<Policy, Params> = RetryPolicy<Params> | (string extends ActionOf<Policy> ? Policy : never);
