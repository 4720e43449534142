// Hourly invoices from a warehouse that is often busy. docs/retries.md goes through it.
import { dag, ensureOk } from "bide";
import { z } from "zod";
import { postJson, urlOf } from "../services.ts";

class WarehouseBusyError extends Error {
  override name = "WarehouseBusyError";
}

class AuthError extends Error {
  override name = "AuthError";
}

const invoices = z.array(z.object({ id: z.string(), cents: z.int() }));

export const billing = dag("billing", {
  description: "Copies each hour's invoices from the warehouse to the ledger",
  tags: ["example", "finance"],
  schedule: "30 * * * *",
  timezone: "Europe/Berlin",
  params: z.object({ region: z.string().default("eu") }),
});

const extract = billing.task("extract", {
  retries: 2,
  retryDelay: "30s",
  retryPolicy: [
    { on: WarehouseBusyError, action: "reschedule", delay: "10m", rescheduleTimeout: "4h", reason: "Warehouse busy" },
    { on: AuthError, action: "fail" },
  ],
  circuitBreaker: { maxFailures: 3, window: "6h", resetDelay: "3h" },
  run: async ({ params, dataInterval, env, signal }) => {
    const query = new URLSearchParams({
      region: params.region,
      from: dataInterval.start.toISOString(),
      to: dataInterval.end.toISOString(),
    });
    const response = await fetch(urlOf(env, "WAREHOUSE_URL", `/invoices?${query.toString()}`), { signal });
    if (response.status === 503) throw new WarehouseBusyError("The warehouse has no free capacity");
    if (response.status === 401) throw new AuthError("The warehouse refused our credentials");
    return invoices.parse(await (await ensureOk(response)).json());
  },
});

billing.task("load", {
  after: [extract],
  retries: 2,
  run: (context) => postJson(context, "LEDGER_URL", "/invoices", context.inputs.extract),
});
