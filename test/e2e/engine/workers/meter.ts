// Counts what Cloudflare limits and local workerd does not, and stops the clock between I/O as Cloudflare does.
import type { createScheduler } from "bide";
import type { Bindings } from "../../../../src/worker/runtime.ts";

const peaks: Record<string, number> = {};
const note = (name: string, value: number) => void (peaks[name] = Math.max(peaks[name] ?? 0, value));

const realNow = Date.now;
let now = realNow();
const tick = () => void (now = realNow());
Date.now = () => now;
const realSetTimeout = setTimeout;
Object.assign(globalThis, {
  setTimeout: (fire: () => void, delayMs: number) => realSetTimeout(() => (tick(), fire()), delayMs),
});

class Invocation {
  readonly depth: number;
  readonly #counts: Record<string, number> = {};

  constructor(depth = 1) {
    this.depth = depth;
    note("depth", depth);
    tick();
  }

  add(name: string, amount = 1) {
    note(name, (this.#counts[name] = (this.#counts[name] ?? 0) + amount));
  }
}

const utf8Bytes = (text: string) => new TextEncoder().encode(text).length;

/** As structured clone stores it: an object once, and text with any character past Latin-1 in two bytes each. */
function cloneBytes(value: unknown, seen = new Set<unknown>()): number {
  if (typeof value === "string") return 4 + value.length * (/[\u0100-\uffff]/.test(value) ? 2 : 1);
  if (typeof value !== "object" || value === null || seen.has(value)) return 9;
  seen.add(value);
  if (ArrayBuffer.isView(value) || value instanceof ArrayBuffer) return value.byteLength;
  return Object.entries(value).reduce((sum, [key, part]) => sum + key.length + cloneBytes(part, seen), 0);
}

type Stub = Record<string, (...values: unknown[]) => Promise<unknown>>;

function meterBindings(env: object, current: () => Invocation) {
  const { BIDE_DAG, BIDE_TASK, BIDE_RUNNER, BIDE_QUEUE, BIDE_DB } = env as Bindings;
  function subrequest<Result>(reply: Promise<Result>, ...kinds: string[]) {
    for (const kind of ["subrequests", ...kinds]) current().add(kind);
    return reply.finally(tick);
  }
  const method = (stub: unknown, name: string) => async (first: unknown, second: unknown) => {
    note("rpcBytes", cloneBytes([first, second]));
    const answer = await subrequest((stub as Stub)[name]!(first, second, current().depth + 1));
    note("rpcBytes", cloneBytes(answer));
    return answer;
  };
  const namespace = (real: DurableObjectNamespace) => ({
    idFromName: (name: string) => real.idFromName(name),
    getByName: (name: string) => ({
      call: method(real.getByName(name), "call"),
      start: method(real.getByName(name), "start"),
      claimJurisdiction: method(real.getByName(name), "claimJurisdiction"),
    }),
  });
  const statement = (real: D1PreparedStatement) => ({
    real,
    bind(...values: unknown[]) {
      note("d1Parameters", values.length);
      for (const value of values) note("d1ValueBytes", utf8Bytes(String(value)));
      return statement(real.bind(...values));
    },
    run: () => subrequest(real.run(), "d1Calls"),
    all: () => subrequest(real.all(), "d1Calls"),
    raw: () => subrequest(real.raw(), "d1Calls"),
  });
  return {
    ...env,
    count: (name: string, amount?: number) => current().add(name, amount),
    BIDE_DAG: namespace(BIDE_DAG),
    BIDE_TASK: namespace(BIDE_TASK),
    BIDE_RUNNER: namespace(BIDE_RUNNER),
    BIDE_DB: {
      prepare(text: string) {
        note("d1StatementBytes", utf8Bytes(text));
        return statement(BIDE_DB.prepare(text));
      },
      batch: (all: { real: D1PreparedStatement }[]) =>
        subrequest(BIDE_DB.batch(all.map(({ real }) => real)), "d1Calls"),
    },
    BIDE_QUEUE: {
      sendBatch(messages: { body: { v?: number } }[]) {
        note("queueBatchLength", messages.length);
        note("queueBatchBytes", utf8Bytes(JSON.stringify(messages)));
        for (const { body } of messages) note("queueMessageBytes", utf8Bytes(JSON.stringify(body)));
        return subrequest(BIDE_QUEUE.sendBatch(messages));
      },
    },
  };
}

let metersStorage = false;
function meterStorage(kv: SyncKvStorage) {
  if (metersStorage) return;
  metersStorage = true;
  const prototype = Object.getPrototypeOf(kv);
  const { put } = prototype;
  prototype.put = function (key: string, value: unknown) {
    note("storedRowBytes", utf8Bytes(key) + cloneBytes(value));
    return put.call(this, key, value);
  };
}

function meterObject(Base: unknown) {
  return class extends (Base as new (ctx: DurableObjectState, env: object) => Record<never, never>) {
    /** An object's calls are charged to its newest unfinished event, which is how depth builds up. */
    readonly #events: { open: Invocation[]; latest: Invocation };

    constructor(ctx: DurableObjectState, env: object) {
      const events = { open: [] as Invocation[], latest: new Invocation() };
      meterStorage(ctx.storage.kv);
      super(
        ctx,
        meterBindings(env, () => events.open.at(-1) ?? events.latest),
      );
      this.#events = events;
    }

    async #event(name: string, values: unknown[], depth?: number) {
      const invocation = (this.#events.latest = new Invocation(depth));
      const { open } = this.#events;
      open.push(invocation);
      try {
        return await (Base as { prototype: Stub }).prototype[name]!.apply(this, values);
      } finally {
        open.splice(open.indexOf(invocation), 1);
      }
    }

    call(command: string, input: unknown, depth: number) {
      return this.#event("call", [command, input], depth);
    }

    start(dagId: string, consumerId: string, depth: number) {
      return this.#event("start", [dagId, consumerId], depth);
    }

    alarm() {
      return this.#event("alarm", []);
    }
  };
}

/** The same Worker, which also answers GET /peaks with the highest value of each count. */
export function metered(scheduler: ReturnType<typeof createScheduler>) {
  function invoke(env: object) {
    const invocation = new Invocation();
    return meterBindings(env, () => invocation);
  }
  return {
    DagObject: meterObject(scheduler.DagObject),
    TaskObject: meterObject(scheduler.TaskObject),
    RunnerObject: meterObject(scheduler.RunnerObject),
    handlers: {
      fetch: (request: Request, env: object, ctx: ExecutionContext) =>
        request.url.endsWith("/peaks") ? Response.json(peaks) : scheduler.fetch(request, invoke(env), ctx),
      queue: (batch: MessageBatch, env: object) => scheduler.queue(batch, invoke(env)),
      scheduled: (controller: ScheduledController, env: object) => scheduler.scheduled(controller, invoke(env)),
    },
  };
}

/** Adds to a count of the invocation that runs this task. */
export const count = (env: object, name: string, amount?: number) =>
  (env as ReturnType<typeof meterBindings>).count(name, amount);
