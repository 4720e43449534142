import { createScheduler, slackAlerts } from "bide";
import { habits } from "./habits.ts";
import { billing } from "./inference.ts";
import { same } from "./same.ts";

const scheduler = createScheduler({
  dags: [billing, habits],
  alerts: [slackAlerts({ url: (env) => env.HOOK_SECRET }), (alert, { env }) => env.CACHE.put(alert.id, alert.message)],
});

export const { DagObject, TaskObject, RunnerObject } = scheduler;
export type DagObject = InstanceType<typeof DagObject>;
export type TaskObject = InstanceType<typeof TaskObject>;
export type RunnerObject = InstanceType<typeof RunnerObject>;

export default scheduler satisfies ExportedHandler<Env>;

// `wrangler types` refers to the classes as types. Left unresolved, they would silently be `any`.
declare const env: Env;
same<DurableObjectNamespace<DagObject>>()(env.BIDE_DAG);
