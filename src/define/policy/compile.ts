// Turns a `retryPolicy` option into one function that always answers with a sound decision.
import type { Decision } from "../../contract/decision.ts";
import { formatPath } from "../../engine/kernel/values/json.ts";
import type { PolicyContext, SetTimer } from "../definition.ts";
import { DefinitionError, messageOf } from "../errors.ts";
import { kind, optionsOf, readOptions } from "../options/kinds.ts";
import { decisionFields, readDecision } from "./decision.ts";
import { type Opinion, ReadyPolicy, decisionsOf } from "./ready-policy.ts";
import { withinTime } from "./time-limit.ts";
import type { ErrorClass } from "./types.ts";

type Predicate = (error: unknown) => unknown;

/** A task's timeout ends a minute before its invocation does, and the policy has to fit into that minute. */
const POLICY_TIME_LIMIT_MS = 30_000;

const NO_OPINION: Decision = { action: "default" };

const isClass = (value: unknown): value is ErrorClass =>
  typeof value === "function" &&
  (value === Error || value.prototype instanceof Error || /^class\b/.test(Function.prototype.toString.call(value)));

const matcher = kind<ErrorClass | ErrorClass[] | Predicate>(
  "an error class, a list of error classes or a predicate",
  (value) => (Array.isArray(value) ? value.length > 0 && value.every(isClass) : typeof value === "function"),
);

const ruleOptions = optionsOf({ ...decisionFields, on: matcher.optional() });

function predicateOf(on: ErrorClass | ErrorClass[] | Predicate): Predicate {
  if (!Array.isArray(on) && !isClass(on)) return on;
  const classes = [on].flat();
  return (error) => classes.some((errorClass) => error instanceof errorClass);
}

function compileEntry(where: string, entry: unknown, path: readonly PropertyKey[]): ReadyPolicy {
  if (entry instanceof ReadyPolicy) return entry;
  if (isClass(entry)) {
    throw new DefinitionError(
      where,
      `${formatPath(path)} is a class. Make it a rule: { on: ${entry.name}, action: "retry" }.`,
    );
  }
  if (typeof entry === "function") {
    return new ReadyPolicy(async (context) => {
      const answer: unknown = await entry(context);
      return answer === undefined ? NO_OPINION : readDecision("its answer is not a decision", answer, ["answer"]);
    }, null);
  }
  readOptions(where, ruleOptions, entry, path);
  const { on, ...stated } = entry as { on?: unknown };
  const decision = readDecision(where, stated, path);
  // `on: undefined` is a class that has not been loaded yet, and must not match everything.
  const matches =
    "on" in (entry as object) ? predicateOf(readOptions(where, matcher, on, [...path, "on"])) : () => true;
  return new ReadyPolicy(async ({ error }) => ((await matches(error)) ? decision : NO_OPINION), [decision]);
}

async function firstOpinion(entries: ReadyPolicy[], context: PolicyContext, setTimer: SetTimer): Promise<Opinion> {
  let fallback = NO_OPINION;
  for (const entry of entries) {
    try {
      const decision = await entry.decide(context, setTimer);
      if (decision.action !== "default" && !decision.isTentative) return decision;
      if (fallback === NO_OPINION || (decision.isTentative && fallback.action === "default")) fallback = decision;
    } catch (error) {
      logFault(context, error);
    }
  }
  return fallback;
}

function logFault({ log }: PolicyContext, error: unknown): Decision {
  log.warn(`The retry policy failed, which counts as "default": ${messageOf(error)}`);
  return NO_OPINION;
}

export function compilePolicy(where: string, policy: unknown, path: readonly PropertyKey[]): ReadyPolicy {
  const entries = Array.isArray(policy)
    ? policy.map((entry, position) => compileEntry(where, entry, [...path, position]))
    : [compileEntry(where, policy, path)];
  return new ReadyPolicy((context, setTimer) => firstOpinion(entries, context, setTimer), decisionsOf(entries));
}

/** The policy's `signal` is its own: after a timeout, the task's has already aborted. */
export const decideInTime =
  (policy: ReadyPolicy) =>
  (context: PolicyContext, setTimer: SetTimer): Promise<Decision> =>
    withinTime(POLICY_TIME_LIMIT_MS, setTimer, (signal) => policy.decide({ ...context, signal }, setTimer)).catch(
      (error: unknown) => logFault(context, error),
    );
