// A parent calls a child for each tenant, and reports on those that worked and those that did not.
import { dag, httpPolicy, settled } from "bide";
import { z } from "zod";
import { getJson, postJson } from "../services.ts";

export const statement = dag("statement", {
  description: "Sends one tenant its statement",
  tags: ["example", "finance"],
  params: z.object({ tenant: z.string() }),
  defaults: { retries: 2, retryPolicy: httpPolicy({ rescheduleTimeout: "1h" }) },
});

const balance = statement.task("balance", {
  async run(context) {
    // A child has its caller's logical date.
    const query = new URLSearchParams({ tenant: context.params.tenant, at: context.logicalDate.toISOString() });
    const answer = await getJson(context, "LEDGER_URL", `/balance?${query.toString()}`);
    return z.object({ cents: z.int() }).parse(answer).cents;
  },
});

statement.task("send", {
  after: [balance],
  run: (context) =>
    postJson(context, "SHOP_URL", "/statements", { tenant: context.params.tenant, cents: context.inputs.balance }),
});

export const monthEnd = dag("month-end", {
  description: "Has a statement sent to each tenant, and reports the total",
  tags: ["example", "finance"],
  schedule: "0 6 1 * *",
});

const tenants = monthEnd.task("tenants", {
  run: async (context) => z.array(z.string()).parse(await getJson(context, "LEDGER_URL", "/tenants")),
});

const sent = monthEnd.task("statements", {
  each: tenants,
  async run({ step, item }) {
    const { outputs } = await step.call("statement", statement, { params: { tenant: item }, outputs: [balance] });
    return outputs.balance ?? 0;
  },
});

monthEnd.task("report", {
  // The list must be there, and any of the statements may have failed.
  after: [tenants, settled(sent)],
  run({ inputs, log }) {
    const failed = inputs.statements.filter((one) => one.state === "failed");
    for (const { item, error } of failed) log.warn(`${item} got no statement: ${error.message}`);
    const cents = inputs.statements.reduce((sum, { output = 0 }) => sum + output, 0);
    return { cents, failed: failed.map(({ item }) => item) };
  },
});
