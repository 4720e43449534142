// A run's key, priority and labels, from its DAG's functions. They are asked once, when the run is made.
import { limits } from "../../contract/limits.ts";
import type { DagSpec } from "../../contract/spec.ts";
import type { RunTrigger } from "../../contract/states.ts";
import { Refusal } from "../../engine/kernel/refusal.ts";
import { checkLabels } from "../../engine/kernel/values/labels.ts";
import { show } from "../../engine/kernel/values/show.ts";
import { messageOf } from "../../engine/kernel/values/thrown.ts";
import type { DagDefinition } from "../definition.ts";
import { parseParams } from "../params/check.ts";

/** What a DAG's `key`, `priority` and `labels` are given. They must answer at once. */
export interface TraitsContext<Params = unknown> {
  params: Params;
  runId: string;
  logicalDate: Date;
  trigger: RunTrigger;
}

type Own = (context: TraitsContext) => unknown;

export interface TraitOptions {
  key?: Own;
  priority?: number | Own;
  labels?: object;
}

/** Such a number leaves room to add a task's priority to it. */
export const HIGHEST_PRIORITY = 1e9;

export const isPriority = (value: unknown): value is number =>
  Number.isInteger(value) && Math.abs(value as number) <= HIGHEST_PRIORITY;

/** `whose` starts the Refusal's message: "The webhook's key". */
export function checkKey(whose: string, key: unknown): string | undefined {
  if (key === undefined || key === null) return undefined;
  // A key that was cut to length may end in half an emoji, which no URL or stored name can hold.
  const text = typeof key === "string" || Number.isFinite(key) ? String(key as string).toWellFormed() : "";
  if (text.length > 0 && text.length <= limits.keyLength) return text;
  const got = key instanceof Promise ? "a Promise. It must answer at once" : show(key);
  throw new Refusal("invalid", `${whose} must be 1 to ${limits.keyLength} characters, but is ${got}.`);
}

function mergeLabels(own: Record<string, string>, added: Record<string, string> = {}): Record<string, string> {
  const clash = Object.keys(added).find((name) => Object.hasOwn(own, name) && own[name] !== added[name]);
  if (clash === undefined) return checkLabels({ ...own, ...added });
  throw new Refusal(
    "invalid",
    `The DAG gives the label ${show(clash)} the value ${show(own[clash])}, so a trigger cannot give it another.`,
  );
}

export function traitsReader(dag: DagDefinition, options: TraitOptions): DagSpec["traitsOf"] {
  if ((options.key ?? options.priority ?? options.labels) === undefined) return undefined;
  return ({ json, pinned }, { runId, logicalDate, trigger, key: given, labels: added }) => {
    const context = { params: parseParams(dag, json, pinned), runId, logicalDate: new Date(logicalDate), trigger };
    const subject = (name: string): string => `The ${name} of DAG "${dag.spec.id}"`;

    function read(name: keyof TraitOptions): unknown {
      const option = options[name];
      try {
        const value: unknown = typeof option === "function" ? (option as Own)(context) : option;
        // It is refused below, and its rejection would have nobody to hear it.
        if (value instanceof Promise) value.catch(() => {});
        return value;
      } catch (error) {
        throw new Refusal("invalid", `${subject(`\`${name}\``)} threw: ${messageOf(error)}.`);
      }
    }
    const key = given ?? (options.key && (checkKey(subject("key"), read("key")) ?? ""));
    const priority = read("priority") ?? 0;
    if (!isPriority(priority))
      throw new Refusal(
        "invalid",
        `${subject("priority")} must be a whole number within ±${HIGHEST_PRIORITY}, but is ${show(priority)}.`,
      );
    const labels = mergeLabels(checkLabels(read("labels") ?? {}), added);
    return { key, priority: priority || undefined, labels: Object.keys(labels).length > 0 ? labels : undefined };
  };
}
