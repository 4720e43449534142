// The engine's platform, on Cloudflare.
import type { Caller, DagCommands, TaskCommands } from "../core/commands.ts";
import type { QueueMessage } from "../core/protocol.ts";
import { Refusal, type RefusalKind } from "../core/refusal.ts";
import type { Runtime } from "../core/runtime.ts";
import { writeHistory } from "../history/writer.ts";

export interface Bindings {
  BIDE_DAG: DurableObjectNamespace;
  BIDE_TASK: DurableObjectNamespace;
  BIDE_RUNNER: DurableObjectNamespace;
  BIDE_QUEUE: Queue;
  BIDE_DB: D1Database;
}

/** A refusal travels as a value: as an exception it would be logged as the object's failure. */
export type Answer = { value: unknown } | { refusal: RefusalKind; message: string };

interface HostStub {
  call(command: string, input: unknown): Promise<Answer>;
}

interface RunnerStub {
  start(dagId: string, consumerId: string): Promise<void>;
}

function bound<Binding>(env: object, name: string, kind: string, section: string): Binding {
  const binding = Reflect.get(env, name) as Binding | undefined;
  if (!binding) throw new Error(`No ${kind} is bound as ${name}. Add it under ${section} in wrangler.toml.`);
  return binding;
}

const namespace = (env: object, name: string): DurableObjectNamespace =>
  bound(env, name, "Durable Object", "[durable_objects]");

/** A new stub for each call, since many errors break a stub for good. */
function callerOf<Commands>(env: object, binding: string): Caller<Commands> {
  return async (objectName, command, input) => {
    const stub = namespace(env, binding).getByName(objectName) as unknown as HostStub;
    const answer = await stub.call(command, input);
    if ("refusal" in answer) throw new Refusal(answer.refusal, answer.message);
    return answer.value as never;
  };
}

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
    async startRunner(dagId, consumerId) {
      const runners = namespace(env, "BIDE_RUNNER");
      await (runners.get(runners.newUniqueId()) as unknown as RunnerStub).start(dagId, consumerId);
    },
    writeHistory: async (records) => writeHistory(bound(env, "BIDE_DB", "database", "[[d1_databases]]"), records),
    log: (level, event, fields) => console[level](JSON.stringify({ level, event, ...fields })),
  };
  runtimes.set(env, runtime);
  return runtime;
}
