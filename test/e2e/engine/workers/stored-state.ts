// The DAGs behind test/fixtures/stored-state. Add to them, but change none: old fixtures hold their runs.
import { createScheduler, dag } from "bide";
import { z } from "zod";
import { cloudflareRuntime, type Bindings } from "../../../../src/worker/runtime.ts";
import { BusyError, callOutside, run, settings } from "./outside.ts";

const CENTURY = "36500d";

const pipeline = dag("pipeline", { params: z.object({ region: z.string() }) });
const list = pipeline.task("list", { run: ({ log }) => (log("listing"), [1, 2, 3]) });
const double = pipeline.task("double", { each: list, run: ({ item }) => item * 2 });
const approval = pipeline.waitForEvent("approval", { after: [double], timeout: CENTURY });
pipeline.task("report", { after: [double, approval], run: ({ inputs, params }) => ({ ...inputs, ...params }) });

const flaky = dag("flaky");
flaky.task("call", {
  retries: 1,
  retryDelay: "1h",
  retryPolicy: { on: BusyError, action: "reschedule", delay: "1h", maxReschedules: 2 },
  run,
});

const napping = dag("napping");
napping.sleep("nap", { duration: "1h" });

const guarded = dag("guarded");
guarded.task("call", { circuitBreaker: { maxFailures: 1, whenOpen: "wait", maxWait: CENTURY }, run });

const pooled = dag("pooled");
pooled.task("call", { pool: "single", run });

const daily = dag("daily", { schedule: "@daily", startDate: "2025-12-30", endDate: "2026-01-03", catchup: true });
daily.task("call", { run });

// A fixture is made on a clock set back to a fixed day, so that its timers are overdue whenever it is opened.
const { behindMs = 0, payees = [] } = settings<{ behindMs?: number; payees?: string[] }>();

const payroll = dag("payroll");
const people = payroll.task("people", { run: () => payees });
payroll.task("pay", {
  each: people,
  retries: 1,
  retryDelay: "1h",
  run: async (context) => (await callOutside(context, context.item), context.idempotencyKey),
});

const review = dag("review", { params: z.object({ copies: z.number().default(2) }) });
const ask = review.task("ask", { run: ({ eventUrl }) => eventUrl("verdict") });
const verdict = review.waitForEvent("verdict", { after: [ask], timeout: CENTURY });
review.task("publish", { after: [verdict], run: ({ inputs, params }) => ({ ...inputs, ...params }) });

const skipping = dag("skipping");
skipping.task("call", { circuitBreaker: { maxFailures: 1 }, run });

const single = dag("single");
single.task("call", { concurrency: 1, run });

const archive = dag("archive", { schedule: "@daily", startDate: "2025-12-01", endDate: "2025-12-31" });
archive.task("call", { retries: 1, retryDelay: "1h", run });

const orders = dag("orders", {
  params: z.object({ name: z.string() }),
  maxActiveRuns: 2,
  webhook: { scheme: "custom", verify: () => true, key: ({ params }) => params.name.slice(0, 1) },
});
orders.task("call", { run: (context) => callOutside(context, context.params.name) });

const lined = dag("lined");
lined.task("call", { pool: "narrow", run });

const scheduler = createScheduler({
  dags: [pipeline, flaky, napping, guarded, pooled, daily, payroll, review, skipping, single, archive, orders, lined],
  alerts: [
    ({ dagId = "", runId = "", kind }) =>
      callOutside({ dagId: "alerts", runId: `${dagId} ${runId}`, taskId: "", tryNumber: 0, rescheduleCount: 0 }, kind),
  ],
  pools: { single: { slots: 1 }, narrow: { slots: 1 } },
  retention: CENTURY,
  leaseTimeout: "3s",
});

const realNow = Date.now;
Date.now = () => realNow() - behindMs;

export interface StoredObject {
  binding: "BIDE_DAG" | "BIDE_TASK";
  name: string;
  hasAlarm: boolean;
  entries: Record<string, unknown>;
}

const known = new Map<string, StoredObject["binding"]>();

function portable(Base: typeof scheduler.DagObject, binding: StoredObject["binding"]) {
  return class extends Base {
    constructor(ctx: DurableObjectState, env: object) {
      super(ctx, env);
      known.set(ctx.id.name!, binding);
      const setAlarm = ctx.storage.setAlarm.bind(ctx.storage);
      ctx.storage.setAlarm = (atMs) => setAlarm(Number(atMs) + behindMs);
    }

    async dump() {
      const hasAlarm = (await this.ctx.storage.getAlarm()) !== null;
      return { hasAlarm, entries: Object.fromEntries(this.ctx.storage.kv.list()) };
    }

    async restore(entries: StoredObject["entries"]) {
      for (const [key, value] of Object.entries(entries)) this.ctx.storage.kv.put(key, value);
    }

    arm() {
      return this.ctx.storage.setAlarm(Date.now() + 1);
    }
  };
}

export const DagObject = portable(scheduler.DagObject, "BIDE_DAG");
export const TaskObject = portable(scheduler.TaskObject, "BIDE_TASK");
export const { RunnerObject } = scheduler;

const stub = (env: Bindings, { binding, name }: Pick<StoredObject, "binding" | "name">) =>
  env[binding].getByName(name) as unknown as InstanceType<typeof DagObject>;

async function dumpObjects(env: Bindings) {
  const { callDag, callTask } = cloudflareRuntime(env);
  const objects: StoredObject[] = [];
  for (const [name, binding] of known) {
    await (binding === "BIDE_DAG" ? callDag(name, "syncHistory", null) : callTask(name, "syncHistory", null));
    objects.push({ binding, name, ...(await stub(env, { binding, name }).dump()) });
  }
  return objects;
}

async function restoreObjects(env: Bindings, objects: StoredObject[]) {
  for (const object of objects) await stub(env, object).restore(object.entries);
  for (const object of objects) if (object.hasAlarm) await stub(env, object).arm();
}

export default {
  ...scheduler,
  async fetch(request: Request, env: Bindings, ctx: ExecutionContext) {
    if (!request.url.endsWith("/objects")) return scheduler.fetch(request, env, ctx);
    if (request.method === "PUT") await restoreObjects(env, await request.json());
    return Response.json(request.method === "GET" ? await dumpObjects(env) : null);
  },
};
