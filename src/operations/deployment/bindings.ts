import type { Definitions } from "../../define/definition.ts";
import { failed, type Finding, ok, warning } from "./finding.ts";
import { perEnv } from "./variables.ts";

const objectBinding = (name: string, className: string): string =>
  `No Durable Object is bound as ${name}. Add { name = "${name}", class_name = "${className}" } to the bindings under [durable_objects] in wrangler.toml.`;

const queueBinding = (name: string): string =>
  `No queue is bound as ${name}. Add it under [[queues.producers]] in wrangler.toml.`;

export const ASSETS_BINDING =
  'No static assets are bound as BIDE_ASSETS, so there is no dashboard. Under [assets] in wrangler.toml, set binding = "BIDE_ASSETS" and directory to the package\'s dist/dashboard.';

export const CONSUMER_MEND =
  "Add the queue under [[queues.consumers]] in wrangler.toml, and export the scheduler's queue handler.";
export const OWN_QUEUE = "Give each deployment a queue of its own in wrangler.toml.";
export const CRON_MEND = `Set crons = ["* * * * *"] under [triggers] in wrangler.toml, and export the scheduler's scheduled handler.`;

/** Bindings, with the classes that they must lead to. */
export const OBJECT_CLASSES: ReadonlyMap<string, string> = new Map([
  ["BIDE_DAG", "DagObject"],
  ["BIDE_TASK", "TaskObject"],
  ["BIDE_RUNNER", "RunnerObject"],
]);

type Kind = "object" | "queue" | "database" | "assets";
type Need = [name: string, kind: Kind, mend: string];
type IsBound = (name: string, kind: Kind) => boolean;

const queueNeed = (name: string): Need => [name, "queue", queueBinding(name)];

const REQUIRED: Need[] = [
  ...[...OBJECT_CLASSES].map(([name, className]): Need => [name, "object", objectBinding(name, className)]),
  queueNeed("BIDE_QUEUE"),
  ["BIDE_DB", "database", "No D1 database is bound as BIDE_DB. Add it under [[d1_databases]] in wrangler.toml."],
];

const REQUIRED_OF_TASK_WORKER = REQUIRED.filter(([name]) => name === "BIDE_DAG" || name === "BIDE_TASK").map(
  ([name, kind, mend]): Need => [name, kind, `${mend} Give it the scheduler's name as its script_name.`],
);

const mendsFor = (needs: Need[], isBound: IsBound): string[] =>
  needs.flatMap(([name, kind, mend]) => (isBound(name, kind) ? [] : [mend]));

export const boundIn =
  (env: object): IsBound =>
  (name) =>
    Boolean(Reflect.get(env, name));

/** For each binding that Bide needs and the Worker lacks, how to add it. */
export const missingBindings = perEnv((env): string[] => mendsFor(REQUIRED, boundIn(env)));

export const routedQueues = ({ dags }: Definitions): string[] => [
  ...new Set([...dags.values()].flatMap(({ spec }) => spec.tasks.flatMap((task) => task.queue ?? []))),
];

/** For `bide doctor`, which has the Worker's `env`, and for `bide check`, which has its configuration. */
export function judgeBindings(
  isBound: IsBound,
  { queues, isTaskWorker }: { queues: string[]; isTaskWorker?: boolean },
): Finding {
  const mends = mendsFor(isTaskWorker ? REQUIRED_OF_TASK_WORKER : [...REQUIRED, ...queues.map(queueNeed)], isBound);
  if (mends.length > 0) return failed("The Worker lacks a binding.", mends.join(" "));
  return isTaskWorker || isBound("BIDE_ASSETS", "assets")
    ? ok("Every binding is there.")
    : warning("The dashboard is not served.", ASSETS_BINDING);
}
