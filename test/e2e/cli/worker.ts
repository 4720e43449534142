import { createScheduler, dag } from "bide";
import { z } from "zod";

const report = dag("report", {
  tags: ["finance"],
  params: z.object({ text: z.string().default("hello"), fails: z.boolean().default(false) }),
});
const build = report.task("build", {
  pool: "warehouse",
  retryPolicy: { on: RangeError, action: "reschedule", delay: "10ms", maxReschedules: 3, reason: "Not ready" },
  run: ({ params, rescheduleCount, log }) => {
    if (rescheduleCount === 0) throw new RangeError("wait");
    log.info(params.text);
    if (params.fails) throw new Error(params.text);
    return params.text;
  },
});
report.task("send", { after: [build], run: ({ inputs }) => inputs.build });

const guarded = dag("guarded");
guarded.task("call", { circuitBreaker: { maxFailures: 2 }, run: () => "called" });

const approval = dag("approval");
const asked = approval.waitForEvent("ask", { schema: z.object({ ok: z.boolean() }), timeout: "1h", softFail: true });
approval.task("act", { after: [asked], run: ({ inputs, log }) => log.info(`ok is ${inputs.ask.ok}`) });

// Ticks once a year, so that none falls into a test.
const yearly = dag("yearly", { schedule: "0 0 1 7 *", timezone: "Europe/Berlin" });
yearly.task("close", {
  run: ({ logicalDate }) => {
    if (new Date(logicalDate).getUTCFullYear() === 2010) throw new Error("The books of 2010 are lost");
  },
});

const hooked = dag("hooked", {
  params: z.object({ id: z.union([z.int(), z.string()]) }),
  webhook: { scheme: "standard", secret: (env) => Reflect.get(env, "HOOK_SECRET") as string },
});
hooked.task("take", { run: ({ params }) => params.id });

const keyed = dag("keyed");
keyed.task("key", { run: ({ idempotencyKey }) => idempotencyKey });

const scheduler = createScheduler({
  dags: [report, guarded, approval, yearly, hooked, keyed],
  pools: { warehouse: { slots: 4 } },
});
export const { DagObject, TaskObject, RunnerObject } = scheduler;
export default scheduler;
