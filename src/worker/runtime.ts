// The engine's platform, on Cloudflare.
import type { Caller, DagCommands, TaskCommands } from "../contract/commands.ts";
import type { QueueMessage } from "../contract/protocol.ts";
import type { Runtime } from "../engine/kernel/runtime.ts";
import { writeHistory } from "../history/writer.ts";
import { readAnswer } from "./wire.ts";

export interface Bindings {
  BIDE_DAG: DurableObjectNamespace;
  BIDE_TASK: DurableObjectNamespace;
  BIDE_RUNNER: DurableObjectNamespace;
  BIDE_QUEUE: Queue;
  BIDE_DB: D1Database;
}

interface HostStub {
  call(command: string, input: string): Promise<string>;
}

interface RunnerStub {
  start(): Promise<void>;
}

function bound<Binding>(env: object, name: string, kind: string, section: string): Binding {
  const binding = Reflect.get(env, name) as Binding | undefined;
  if (!binding) throw new Error(`No ${kind} is bound as ${name}. Add it under ${section} in wrangler.toml.`);
  return binding;
}

const namespace = (env: object, name: string): DurableObjectNamespace =>
  bound(env, name, "Durable Object", "[durable_objects]");

function callerOf<Commands>(env: object, binding: string, stubs?: Map<string, HostStub>): Caller<Commands> {
  return async (objectName, command, input) => {
    const stub = stubs?.get(objectName) ?? (namespace(env, binding).getByName(objectName) as unknown as HostStub);
    stubs?.set(objectName, stub);
    let answer: string;
    try {
      answer = await stub.call(command, JSON.stringify(input));
    } catch (error) {
      // Many errors break a stub for good.
      stubs?.delete(objectName);
      throw error;
    }
    return readAnswer(answer) as never;
  };
}

/** For one invocation that calls the same objects many times. A stub cannot be used by another invocation. */
export const consumerRuntime = (env: object): Runtime => ({
  ...cloudflareRuntime(env),
  callDag: callerOf<DagCommands>(env, "BIDE_DAG", new Map()),
  callTask: callerOf<TaskCommands>(env, "BIDE_TASK", new Map()),
});

const runtimes = new WeakMap<object, Runtime>();

export function cloudflareRuntime(env: object): Runtime {
  const known = runtimes.get(env);
  if (known) return known;
  const runtime: Runtime = {
    env,
    now: () => Date.now(),
    setTimer(delayMs, fire) {
      const timer = setTimeout(fire, delayMs);
      return () => clearTimeout(timer);
    },
    randomId: () => crypto.randomUUID(),
    callDag: callerOf<DagCommands>(env, "BIDE_DAG"),
    callTask: callerOf<TaskCommands>(env, "BIDE_TASK"),
    async send(lane, messages) {
      const queue = bound<Queue<QueueMessage>>(env, lane || "BIDE_QUEUE", "queue", "[[queues.producers]]");
      await queue.sendBatch(messages.map((body) => ({ body })));
    },
    hasRunners: (lane) => lane === "",
    async startRunner(dagId, runnerId, lane) {
      await (namespace(env, "BIDE_RUNNER").getByName(`${dagId}/${runnerId}/${lane}`) as unknown as RunnerStub).start();
    },
    writeHistory: async (records) => writeHistory(bound(env, "BIDE_DB", "database", "[[d1_databases]]"), records),
    log: (level, event, fields) => console[level](JSON.stringify({ level, event, ...fields })),
  };
  runtimes.set(env, runtime);
  return runtime;
}
