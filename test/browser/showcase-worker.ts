// A small company's DAGs, for the screenshots.
import { createScheduler, dag } from "bide";
import { z } from "zod";
import { BusyError, call } from "./call-service.ts";

/** Takes about `ms`, and a little longer or shorter each time. */
const work = (ms: number) => new Promise((done) => setTimeout(done, ms * (0.6 + Math.random() * 0.8)));

const billing = dag("billing", {
  description: "Invoices each account for the last hour's usage",
  tags: ["finance"],
  schedule: "30 * * * *",
  timezone: "Europe/Berlin",
  params: z.object({
    region: z.enum(["eu", "us", "apac"]).default("eu"),
    accounts: z.int().min(1).default(4).describe("The most accounts to invoice."),
    sendEmails: z.boolean().default(true),
  }),
});
const accounts = billing.task("accounts", {
  run: async ({ params }) => {
    await work(params.accounts * 20 + 100);
    return Array.from({ length: params.accounts }, (_, index) => `acct_${1000 + index}`);
  },
});
const rates = billing.task("fx-rates", {
  retries: 2,
  retryDelay: "4s",
  run: () => work(250).then(() => call("rates")),
});
const extract = billing.task("extract", {
  after: [accounts],
  retryPolicy: ({ error, rescheduleCount }) =>
    error instanceof BusyError
      ? {
          action: "reschedule",
          delay: rescheduleCount < 2 ? "5s" : "10m",
          maxReschedules: 12,
          rescheduleTimeout: "4h",
          reason: "Warehouse busy",
        }
      : { action: "default" },
  circuitBreaker: { maxFailures: 3, window: "6h", resetDelay: "3h" },
  run: async ({ params, log }) => {
    log(`Querying usage for region ${params.region}`);
    await work(400);
    await call("warehouse");
    return { rows: 48_210 };
  },
});
const tax = billing.task("tax-rules", {
  after: [accounts],
  circuitBreaker: { maxFailures: 5, resetDelay: "30m", whenOpen: "wait" },
  run: () => work(300).then(() => call("tax")),
});
const plans = billing.task("price-plans", { each: accounts, after: [rates], run: () => work(300).then(() => 4900) });
const invoice = billing.task("invoice", { after: [extract, tax, plans], run: () => work(300) });
billing.task("post-ledger", { after: [invoice], run: () => work(100).then(() => call("ledger")) });
billing.task("send-emails", { after: [invoice], when: ({ params }) => params.sendEmails, run: () => work(100) });

const crm = dag("crm-sync", {
  description: "Pushes new contacts to the CRM",
  tags: ["sales"],
  schedule: "0 */6 * * *",
});
crm.task("push", { circuitBreaker: { maxFailures: 3, window: "6h", resetDelay: "3h" }, run: () => call("crm") });

const refunds = dag("refunds", {
  description: "Pays a refund once it is approved",
  tags: ["finance", "shop"],
  deadline: "5s",
});
const approval = refunds.waitForEvent("approval", {
  schema: z.object({ approved: z.boolean(), comment: z.string().optional() }),
  timeout: "3d",
});
refunds.task("pay", { after: [approval], run: () => call("bank") });

const search = dag("search-index", {
  description: "Embeds changed documents",
  tags: ["platform"],
  schedule: "0 3 * * *",
  params: z.object({ eachMs: z.int().default(5) }),
});
const changed = search.task("changed", { run: () => ["a", "b", "c", "d", "e", "f", "g"] });
search.task("embed", { each: changed, pool: "embeddings", run: ({ params }) => work(params.eachMs) });

const report = dag("weekly-report", {
  description: "Mails the week's figures",
  tags: ["finance"],
  schedule: "0 8 * * 1",
  timezone: "America/New_York",
});
report.task("mail", { run: () => call("mail") });

const scheduler = createScheduler({
  dags: [billing, crm, refunds, search, report],
  pools: { embeddings: { slots: 4, rateLimit: { limit: 600, per: "1m" } } },
});

export const { DagObject, TaskObject, RunnerObject } = scheduler;
export default scheduler;
