// The engine's platform, on Cloudflare.
import type { DagCommands, TaskCommands } from "../contract/commands.ts";
import type { QueueMessage } from "../contract/protocol.ts";
import type { Place } from "../define/scheduler/place.ts";
import type { Runtime } from "../engine/kernel/runtime.ts";
import { deploymentId, ownDatabase } from "../history/owner.ts";
import { writeHistory } from "../history/writer.ts";
import { bound, stubOf } from "./bindings.ts";
import { callerOf } from "./objects/caller.ts";

export interface Bindings {
  BIDE_DAG: DurableObjectNamespace;
  BIDE_TASK: DurableObjectNamespace;
  BIDE_RUNNER: DurableObjectNamespace;
  BIDE_QUEUE: Queue;
  BIDE_DB: D1Database;
}

/** A message says whose it is and where its objects are, so a task Worker need not be told. */
export type QueueBody = QueueMessage & Place & { from?: string };

interface RunnerStub {
  start(): Promise<void>;
}

/** How a caller reaches the deployment's objects. */
export interface Reach {
  place: Place;
  /** Only for the scheduler's own handlers, which a deploy replaces at once. An object may itself be the one behind. */
  codeFor?: (dagId: string) => string | undefined;
  /** Ends each runner's name. A busy runner keeps its code after a deploy, so a changed DAG takes new ones. */
  runnerSeries?: () => string;
}

/** A routed queue has runners if its task Worker's RunnerObject is bound beside it. */
const runnerBinding = (lane: string): string => (lane === "" ? "BIDE_RUNNER" : `${lane}_RUNNER`);

function callers(env: object, { place, codeFor }: Reach, keepStubs: boolean): Pick<Runtime, "callDag" | "callTask"> {
  const objects = (binding: string) => ({
    stub: <Stub>(name: string) => stubOf<Stub>(env, binding, name, place),
    kept: keepStubs ? new Map() : undefined,
  });
  return {
    callDag: callerOf<DagCommands>({ ...objects("BIDE_DAG"), codeFor }),
    callTask: callerOf<TaskCommands>(objects("BIDE_TASK")),
  };
}

/** For one invocation that calls the same objects many times. A stub cannot be used by another invocation. */
export function consumerRuntime(env: object, { place, codeFor }: Reach): Runtime {
  // An invocation can outlast a deploy, so its code is only sure to be the latest at its first call.
  const called = new Set<string>();
  const codeAtFirst = (dagId: string): string | undefined => {
    if (called.has(dagId)) return undefined;
    called.add(dagId);
    return codeFor?.(dagId);
  };
  return { ...cloudflareRuntime(env, { place }), ...callers(env, { place, codeFor: codeAtFirst }, true) };
}

export function cloudflareRuntime(env: object, reach: Reach = { place: {} }): Runtime {
  const { place } = reach;
  const runtime: Runtime = {
    env,
    now: () => Date.now(),
    setTimer(delayMs, fire) {
      const timer = setTimeout(fire, delayMs);
      return () => clearTimeout(timer);
    },
    randomId: () => crypto.randomUUID(),
    ...callers(env, reach, false),
    async send(lane, messages) {
      const queue = bound<Queue<QueueBody>>(env, lane || "BIDE_QUEUE", "queue", "[[queues.producers]]");
      await queue.sendBatch(messages.map((message) => ({ body: { ...message, ...place, from: deploymentId(env) } })));
    },
    hasRunners: (lane) => lane === "" || Boolean(Reflect.get(env, runnerBinding(lane))),
    async startRunner(dagId, runnerId, lane) {
      const name = `${dagId}/${runnerId}/${lane}/${reach.runnerSeries?.() ?? ""}`;
      await stubOf<RunnerStub>(env, runnerBinding(lane), name, place).start();
    },
    writeHistory: async (records) => writeHistory(await ownDatabase(runtime), records),
    log: (level, event, fields) => console[level](JSON.stringify({ level, event, ...fields })),
  };
  return runtime;
}
