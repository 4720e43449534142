import type { ErrorView } from "../../contract/views/common.ts";
import { formatDuration } from "../../engine/kernel/time/duration.ts";
import { show } from "../../engine/kernel/values/show.ts";
import { describeThrown } from "../../engine/kernel/values/thrown.ts";
import { messageOf } from "../errors.ts";
import { callable, kind, optionsOf, positiveDuration, readOptions, type Duration } from "../options/kinds.ts";
import { compilePolicy } from "./compile.ts";
import { readDecision } from "./decision.ts";
import { type Decide, ReadyPolicy } from "./ready-policy.ts";
import { withinTime } from "./time-limit.ts";
import type { LoosePolicy, PolicyOption, RetryDecision } from "./types.ts";

export interface ClassifierInput {
  /** With its causes, and with the Worker's secrets masked, so that it can be sent to a model. */
  error: ErrorView;
  /** The keys of `categories`. */
  categories: string[];
  dagId: string;
  taskId: string;
  env: Cloudflare.Env;
  /** Aborts at `timeout`. */
  signal: AbortSignal;
}

type Classify = (input: ClassifierInput) => string | undefined | Promise<string | undefined>;

export interface ClassifierPolicyOptions<Fallback = never> {
  /** Answers with a category, or with `undefined` when it is unsure. */
  classify: Classify;
  categories: Record<string, RetryDecision>;
  /** Decides when the classifier is unsure, fails or is too slow. Default: the task's own retries. */
  fallback?: PolicyOption<Fallback, unknown>;
  /** Default "10s". */
  timeout?: Duration;
}

const WHERE = "classifierPolicy()";
const DEFAULT_TIMEOUT_MS = 10_000;
/** Leaves the fallback time within the limit of the whole policy. */
const LONGEST_TIMEOUT_MS = 25_000;

const classifierOptions = optionsOf({
  classify: callable<Classify>(),
  categories: kind<Record<string, unknown>>(
    "an object with a decision for each category",
    (value) => typeof value === "object" && value !== null && Object.keys(value).length > 0,
  ),
  fallback: kind<unknown>("a retry policy", () => true).optional(),
  timeout: positiveDuration
    .refine((ms) => ms <= LONGEST_TIMEOUT_MS, `must be ${formatDuration(LONGEST_TIMEOUT_MS)} or less.`)
    .optional(),
});

/** Models answer in any case, and with quotes or a full stop. */
const plain = (category: string): string => category.replace(/^[\s"'`*]+|[\s"'`*.]+$/g, "").toLowerCase();

/** Lets a function name the kind of error. What is then done, and within which bounds, stays in the table. */
export function classifierPolicy<const Fallback extends LoosePolicy = never>(
  options: ClassifierPolicyOptions<Fallback>,
): ReadyPolicy {
  const {
    classify,
    categories,
    timeout = DEFAULT_TIMEOUT_MS,
    ...given
  } = readOptions(WHERE, classifierOptions, options);
  const fallback = compilePolicy(WHERE, given.fallback ?? [], ["fallback"]);
  const table = new Map(
    Object.entries(categories).map(([category, stated]) => {
      const decision = readDecision(WHERE, stated, ["categories", category]);
      return [plain(category), { ...decision, reason: decision.reason ?? `Classified as ${category}` }];
    }),
  );

  const decide: Decide = async (context, setTimer) => {
    const { error, mask, log, dagId, taskId, env } = context;
    const masked = describeThrown(error, mask);
    try {
      const answer: unknown = await withinTime(timeout, setTimer, (signal) =>
        classify({ error: masked, categories: Object.keys(categories), dagId, taskId, env, signal }),
      );
      const decision = typeof answer === "string" ? table.get(plain(answer.slice(0, 500))) : undefined;
      if (decision) return decision;
      if (answer !== undefined)
        log.warn(
          `The classifier answered ${show(typeof answer === "string" ? mask(answer) : answer)}, which is no category.`,
        );
    } catch (fault) {
      log.warn(`The classifier failed: ${messageOf(fault)}`);
    }
    return fallback.decide(context, setTimer);
  };
  return new ReadyPolicy(decide, fallback.decisions && [...table.values(), ...fallback.decisions]);
}
