// The DAGs of the browser tests. What their tasks call is played by services.ts.
import { dag } from "bide";
import { z } from "zod";
import { awkwardDags } from "./awkward-dags.ts";
import { BusyError, call } from "./call-service.ts";
import { durableDags } from "./durable-dags.ts";

const sync = dag("sync", {
  description: "Copies orders from the partner",
  tags: ["partner"],
  params: z.object({
    region: z.enum(["eu", "us"]).default("eu"),
    batch: z.int().min(1).default(10),
    label: z.string().optional(),
  }),
});
const pull = sync.task("pull", {
  retryPolicy: { on: BusyError, action: "reschedule", delay: "500ms", maxReschedules: 500, reason: "Partner busy" },
  circuitBreaker: { maxFailures: 2, resetDelay: "1h" },
  run: async ({ params, log }) => {
    log(`Asking for ${params.batch} orders`);
    await call("partner");
    log("The partner answered");
    return params;
  },
});
sync.task("store", { after: [pull], run: () => "stored" });

const refund = dag("refund", { tags: ["shop"] });
const approval = refund.waitForEvent("approval", { schema: z.object({ approved: z.boolean() }), timeout: "3d" });
refund.task("pay", { after: [approval], pool: "bank", run: () => call("bank") });

/** Never due during a test, but with past ticks to backfill. */
const report = dag("report", { schedule: "0 12 29 2 *" });
report.task("write", { circuitBreaker: { maxFailures: 5 }, run: () => "written" });

/** Puts its text wherever a task can put text. */
const echo = dag("echo", {
  description: '<img src="x" onerror="document.title = 1"> & <b>bold</b>',
  params: z.object({ text: z.string() }),
});
echo.task("say", {
  run: ({ params, log }) => {
    log(params.text);
    return params.text;
  },
});
echo.task("constructor", {
  run: ({ params }) => {
    throw new Error(params.text);
  },
});

const mapped = dag("mapped");
const list = mapped.task("list", { run: () => Array.from({ length: 300 }, (_, index) => index) });
mapped.task("each", {
  each: list,
  run: ({ item }) => {
    if (item === 250) throw new Error("Item 250 is bad");
    return item;
  },
});

const wide = dag("wide");
const first = wide.waitForEvent("first", { timeout: "1d" });
for (let index = 1; index < 5000; index++) wide.task(`task-${index}`, { after: [first], run: () => null });

const failing = ["stumbles", "falls"].map((id) => {
  const flow = dag(id);
  flow.task("fail", { run: () => Promise.reject(new Error("Down")) });
  return flow;
});

export const options = {
  dags: [sync, refund, report, echo, mapped, wide, ...failing, ...awkwardDags, ...durableDags],
  pools: { bank: { slots: 2 }, crm: { slots: 1 } },
};
