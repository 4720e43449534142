// The task options whose value reaches the rules as it is given. One entry here is the whole declaration: its type
// and its comment on hover, its check, its field in TaskSpec and in the API, and its line in the dashboard and the CLI.

/** For each type of option: what a user writes, and what the spec holds. */
interface Types {
  flag: { written: boolean; held: boolean };
  integer: { written: number; held: number };
  /** The spec holds milliseconds, under the option's name with "Ms" added. */
  duration: { written: string; held: number };
  /** `null` turns off the one in the DAG's `defaults`. */
  name: { written: string | null; held: string };
  queue: { written: string; held: string };
  /** The API shows only that there is one. Its argument's type depends on the task, so that is written out in the task's. */
  function: { written: true; held: (argument: unknown) => unknown };
}

export interface PlainOption {
  type: keyof Types;
  /** In the dashboard. */
  label: string;
  /** Without one, the spec has `undefined` and the API `null`. */
  default?: boolean | number;
  /** The lowest integer that is allowed. */
  least?: number;
}

export type PlainOptions = Record<string, PlainOption>;

/** For every kind of task, and for a DAG's `defaults`. */
export const forEveryTask = {
  /** Waits until this task has succeeded, or skipped itself, in the run before. */
  dependsOnPast: { type: "flag", default: false, label: "Depends on past" },
} as const satisfies PlainOptions;

/** For the tasks that call code, `.task()` and `.sensor()`, and for a DAG's `defaults`. */
export const forCode = {
  /** Tries after the first. Default 0. */
  retries: { type: "integer", least: 0, default: 0, label: "Retries" },
  /** Over all tries and waits. */
  deadline: { type: "duration", label: "Deadline" },
  /** The most instances of this task that run at once, over all runs. */
  concurrency: { type: "integer", least: 1, label: "Concurrency" },
  pool: { type: "name", label: "Pool" },
  /** Higher goes first. Its run's is added. Default 0. */
  priority: { type: "integer", default: 0, label: "Priority" },
  /** The producer binding of the queue that this task is routed to. */
  queue: { type: "queue", label: "Queue" },
} as const satisfies PlainOptions;

/** For the waits that have a timeout, `.sensor()` and `.waitForEvent()`. */
export const forTimedWaits = {
  /** At the timeout, skip instead of failing. */
  softFail: { type: "flag", default: false, label: "Skips at its timeout" },
} as const satisfies PlainOptions;

/** For the tasks that can have `each`. */
export const forMaps = {
  itemKey: { type: "function", label: "Has an item key" },
} as const satisfies PlainOptions;

const all = { ...forEveryTask, ...forCode, ...forTimedWaits, ...forMaps };

type All = typeof all;
type Name = keyof All;
type WithDefault = { [Each in Name]: All[Each] extends { default: unknown } ? Each : never }[Name];
type Value<Each extends Name> = Types[All[Each]["type"]];
type SpecField<Each extends Name> = All[Each]["type"] extends "duration" ? `${Each}Ms` : Each;

export const plainOptions = Object.entries(all) as [Name, PlainOption][];

/** As a user writes them. */
export type Written<Group extends PlainOptions> = {
  -readonly [Each in keyof Group]?: Types[Group[Each]["type"]]["written"];
};

/** As the rules read them. */
export type PlainSpec = { [Each in WithDefault as SpecField<Each>]: Value<Each>["held"] } & {
  [Each in Exclude<Name, WithDefault> as SpecField<Each>]?: Value<Each>["held"];
};

/** As the API shows them. */
export type PlainView = { [Each in Name]: Value<Each>["written"] | (Each extends WithDefault ? never : null) };

export const specField = (name: string, { type }: PlainOption): keyof PlainSpec =>
  (type === "duration" ? `${name}Ms` : name) as keyof PlainSpec;

/** Those of a task's options that are not at their default. */
export const changedOptions = (task: PlainView): { name: string; label: string; value: PlainView[Name] }[] =>
  plainOptions.flatMap(([name, option]) =>
    task[name] === (option.default ?? null) ? [] : [{ name, label: option.label, value: task[name] }],
  );
