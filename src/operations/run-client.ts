import type { TriggerRequest } from "../contract/routes/runs.ts";
import type { InstanceView } from "../contract/views/instance.ts";
import type { RunView } from "../contract/views/run.ts";
import type { DagHandle } from "../define/dag/types.ts";
import type { Definitions } from "../define/definition.ts";
import type { ParamsInputOf } from "../define/handles.ts";
import type { Duration } from "../define/options/kinds.ts";
import type { Runtime } from "../engine/kernel/runtime.ts";
import { ask } from "./index.ts";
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
  sendEvent(dagId: DagId<Dags>, runId: string, taskId: string, value?: unknown): Promise<{ created: boolean }>;
  cancelRun(dagId: DagId<Dags>, runId: string, options?: { note?: string }): Promise<RunView>;
}

const toBody = ({ logicalDate, ...run }: RunOptions): TriggerRequest => ({
  ...run,
  logicalDate: logicalDate && timeText(logicalDate),
});

export function createRunClient<Dags extends AnyDags = AnyDags>(
  runtime: Runtime,
  definitions: Definitions,
): RunClient<Dags> {
  const scope = { ...createService(runtime, definitions), actor: "code" };
  const client: RunClient = {
    async trigger(dagId: string, { wait, ...run }: RunOptions & Wait = {}) {
      return (await ask(scope, "trigger", { dagId, query: { wait }, body: toBody(run) })).run;
    },
    async triggerBatch(dagId: string, runs: readonly RunOptions[], query?: Wait) {
      return (await ask(scope, "triggerBatch", { dagId, query, body: { runs: runs.map(toBody) } })).items;
    },
    getRun: (dagId, runId, query) => ask(scope, "getRun", { dagId, runId, query }),
    getTaskInstance: (dagId, runId, taskId, query) => ask(scope, "getTaskInstance", { dagId, runId, taskId, query }),
    sendEvent: (dagId, runId, taskId, body) => ask(scope, "sendEvent", { dagId, runId, taskId, body }),
    cancelRun: (dagId, runId, body) => ask(scope, "cancelRun", { dagId, runId, body }),
  };
  return client as RunClient<Dags>;
}
