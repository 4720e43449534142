// A nightly billing sync, tenant by tenant, against a flaky partner API. docs/circuits.md goes through it.
import { dag, httpPolicy } from "bide";
import { z } from "zod";
import { getJson, postJson } from "../services.ts";

export const tenantSync = dag("tenant-sync", {
  description: "Bills each tenant for the day's usage at the partner",
  tags: ["example", "finance"],
  schedule: "0 2 * * *",
  timezone: "America/New_York",
  overlap: "queue",
  deadline: "6h",
  defaults: {
    pool: "partner",
    retries: 3,
    retryDelay: "1m",
    backoff: "exponential",
    retryPolicy: httpPolicy({ rescheduleTimeout: "2h", holdPool: true }),
  },
});

const dayClosed = tenantSync.sensor("day-closed", {
  interval: "5m",
  timeout: "3h",
  poke: async (context) => {
    const status = await getJson(context, "PARTNER_URL", "/status");
    const { closedUntil } = z.object({ closedUntil: z.coerce.date() }).parse(status);
    return closedUntil >= context.dataInterval.end;
  },
});

const tenants = tenantSync.task("tenants", {
  after: [dayClosed],
  run: async (context) => z.array(z.string()).parse(await getJson(context, "PARTNER_URL", "/tenants")),
});

const usage = tenantSync.task("usage", {
  each: tenants,
  // One tenant's revoked key must not stop the calls for the others.
  circuitBreaker: { maxFailures: 2, resetDelay: "3d", key: ({ item }) => item },
  run: async (context) => {
    const query = new URLSearchParams({ tenant: context.item, until: context.dataInterval.end.toISOString() });
    const { cents } = z
      .object({ cents: z.int() })
      .parse(await getJson(context, "PARTNER_URL", `/usage?${query.toString()}`));
    await postJson(context, "LEDGER_URL", "/charges", { tenant: context.item, cents });
    return cents;
  },
});

tenantSync.task("total", {
  after: [usage],
  pool: null,
  run: ({ inputs }) => inputs.usage.reduce<number>((sum, cents) => sum + (cents ?? 0), 0),
});
