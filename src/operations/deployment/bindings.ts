import { perEnv } from "./variables.ts";

const objectBinding = (name: string, className: string): string =>
  `No Durable Object is bound as ${name}. Add { name = "${name}", class_name = "${className}" } to the bindings under [durable_objects] in wrangler.toml.`;

export const queueBinding = (name: string): string =>
  `No queue is bound as ${name}. Add it under [[queues.producers]] in wrangler.toml.`;

export const ASSETS_BINDING =
  'No static assets are bound as BIDE_ASSETS, so there is no dashboard. Under [assets] in wrangler.toml, set binding = "BIDE_ASSETS" and directory to the package\'s dist/dashboard.';

const REQUIRED = {
  BIDE_DAG: objectBinding("BIDE_DAG", "DagObject"),
  BIDE_TASK: objectBinding("BIDE_TASK", "TaskObject"),
  BIDE_RUNNER: objectBinding("BIDE_RUNNER", "RunnerObject"),
  BIDE_QUEUE: queueBinding("BIDE_QUEUE"),
  BIDE_DB: "No D1 database is bound as BIDE_DB. Add it under [[d1_databases]] in wrangler.toml.",
};

/** For each binding that Bide needs and the Worker lacks, how to add it. */
export const missingBindings = perEnv((env): string[] =>
  Object.entries(REQUIRED).flatMap(([name, mend]) => (Reflect.get(env, name) ? [] : [mend])),
);
