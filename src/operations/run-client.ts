import type { TriggerRequest } from "../contract/routes/runs.ts";
import type { InstanceView } from "../contract/views/instance.ts";
import type { RunView } from "../contract/views/run.ts";
import type { Asset } from "../define/asset.ts";
import type { DagHandle } from "../define/dag/types.ts";
import type { Definitions } from "../define/definition.ts";
import type { ParamsInputOf } from "../define/handles.ts";
import type { Duration } from "../define/options/kinds.ts";
import type { Runtime } from "../engine/kernel/runtime.ts";
import { ask } from "./index.ts";
import { assetName } from "./inputs/names.ts";
import { timeText } from "./inputs/times.ts";
import { createService } from "./service.ts";

type AnyDags = readonly DagHandle[];
type DagId<Dags extends AnyDags> = Dags[number]["id"];
type Named<Handle, Id> = Handle extends DagHandle<infer Own> ? (Id extends Own ? Handle : never) : never;
type ParamsOf<Dags extends AnyDags, Id> = ParamsInputOf<Named<Dags[number], Id>>;

/** `params` may be left out only where the DAG's schema takes `{}`. */
export type RunOptions<Params = unknown> = {
  /** Makes the call safe to repeat. A random id, if left out. */
  runId?: string;
  logicalDate?: string | Date;
  /** The run stays queued until then. It is also the default logical date. */
  runAt?: string | Date;
  /** Text to find the run by, besides the labels that its DAG gives it. */
  labels?: Record<string, string | number | boolean>;
} & (Record<never, never> extends Params ? { params?: Params } : { params: Params });

interface Wait {
  /** Holds the answer until the run ends, or for this long. */
  wait?: Duration;
}

type TriggerOptions<Params> =
  Record<never, never> extends Params ? [options?: RunOptions<Params> & Wait] : [options: RunOptions<Params> & Wait];

/** Starts and reads runs from code, with no HTTP and no token. A call that is turned down rejects with a Refusal. */
export interface RunClient<Dags extends AnyDags = AnyDags> {
  /** Resolves once the run is durable. The same `runId` with the same params gives the run that is there. */
  trigger<Id extends DagId<Dags>>(dagId: Id, ...options: TriggerOptions<ParamsOf<Dags, Id>>): Promise<RunView>;
  /** Up to 1,000 runs: all start, or none. */
  triggerBatch<Id extends DagId<Dags>>(
    dagId: Id,
    runs: readonly RunOptions<ParamsOf<Dags, Id>>[],
    options?: Wait,
  ): Promise<RunView[]>;
  getRun(dagId: DagId<Dags>, runId: string, options?: Wait): Promise<RunView>;
  /** With its `output`. */
  getTaskInstance(
    dagId: DagId<Dags>,
    runId: string,
    taskId: string,
    options?: { mapIndex?: number },
  ): Promise<InstanceView>;
  /** `step` names a `step.waitForEvent`, and `mapIndex` the item that waits in it. */
  sendEvent(
    dagId: DagId<Dags>,
    runId: string,
    taskId: string,
    value?: unknown,
    options?: { step?: string; mapIndex?: number },
  ): Promise<{ created: boolean }>;
  cancelRun(dagId: DagId<Dags>, runId: string, options?: { note?: string }): Promise<RunView>;
  /** Says that something outside has updated an asset. `id` makes the call safe to repeat. */
  updateAsset(asset: Asset | string, options?: { id?: string }): Promise<{ dagIds: string[] }>;
}

export const triggerBody = ({ logicalDate, runAt, ...run }: RunOptions): TriggerRequest => ({
  ...run,
  logicalDate: logicalDate && timeText(logicalDate),
  runAt: runAt && timeText(runAt),
});

export function createRunClient<Dags extends AnyDags = AnyDags>(
  runtime: Runtime,
  definitions: Definitions,
): RunClient<Dags> {
  const scope = { ...createService(runtime, definitions), actor: "code" };
  const client: RunClient = {
    async trigger(dagId: string, { wait, ...run }: RunOptions & Wait = {}) {
      return (await ask(scope, "trigger", { dagId, query: { wait }, body: triggerBody(run) })).run;
    },
    async triggerBatch(dagId: string, runs: readonly RunOptions[], query?: Wait) {
      return (await ask(scope, "triggerBatch", { dagId, query, body: { runs: runs.map(triggerBody) } })).items;
    },
    getRun: (dagId, runId, query) => ask(scope, "getRun", { dagId, runId, query }),
    getTaskInstance: (dagId, runId, taskId, query) => ask(scope, "getTaskInstance", { dagId, runId, taskId, query }),
    sendEvent: (dagId, runId, taskId, body, query) => ask(scope, "sendEvent", { dagId, runId, taskId, query, body }),
    cancelRun: (dagId, runId, body) => ask(scope, "cancelRun", { dagId, runId, body }),
    updateAsset: (asset, body) => ask(scope, "updateAsset", { name: assetName(asset), body }),
  };
  return client as RunClient<Dags>;
}
