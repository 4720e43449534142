import { setTimeout as sleep } from "node:timers/promises";
import { createClient } from "../../src/client/index.ts";
import { startWorker } from "../support/server.ts";
import { playServices } from "./services.ts";

const HOUR_MS = 3_600_000;
const wait = { wait: "60s" };
const hoursAgo = (hours: number) =>
  new Date((Math.floor(Date.now() / HOUR_MS) - hours) * HOUR_MS + HOUR_MS / 2).toISOString();

/** Serves showcase-worker.ts with two days of history and an outage behind it. `startLiveRun` gives the README's run. */
export async function startShowcase() {
  const { statuses, outbound } = playServices();
  const worker = await startWorker({
    main: "test/browser/showcase-worker.ts",
    assets: "dist/dashboard",
    outbound,
    onLog: () => {},
  });
  const api = createClient({ baseUrl: worker.url, token: worker.token });

  async function runs(dagId: string, count: number) {
    for (let left = count; left > 0; left--) await api.trigger(dagId, {}, wait);
  }
  async function backfill(fromHours: number, toHours: number, maxActiveRuns = 8) {
    const { backfillId } = await api.startBackfill("billing", {
      from: hoursAgo(fromHours),
      to: hoursAgo(toHours),
      maxActiveRuns,
    });
    while ((await api.getBackfill("billing", backfillId!)).state === "running") await sleep(200);
  }

  await backfill(46, 29);
  statuses.set("ledger", 502);
  await backfill(28, 28);
  statuses.delete("ledger");
  await backfill(27, 16);
  statuses.set("warehouse", 503);
  await backfill(15, 10, 1);
  statuses.delete("warehouse");
  await api.resetCircuit("billing", "extract");
  await backfill(9, 1);

  await Promise.all([runs("crm-sync", 6), runs("search-index", 9), runs("weekly-report", 4)]);
  statuses.set("crm", 503);
  await runs("crm-sync", 4);
  await api.setPaused("weekly-report", true);
  for (const runId of ["order-1038", "order-1041", "order-1042"]) await api.trigger("refunds", { runId });
  for (const runId of ["order-1038", "order-1041"])
    await api.sendEvent("refunds", runId, "approval", { approved: true });

  async function startLiveRun(runId: string) {
    statuses.set("warehouse", 429).set("rates", 502);
    await api.openCircuit("billing", "tax-rules", {
      reason: "The tax service is down for maintenance",
      duration: "30m",
    });
    await api.trigger("search-index", { params: { eachMs: 120_000 } });
    await api.trigger("billing", { runId, params: { accounts: 120 } });
    while ((await api.getTaskInstance("billing", runId, "fx-rates")).state !== "up_for_retry") await sleep(100);
    statuses.delete("rates");
    while ((await api.getTaskInstance("billing", runId, "extract")).rescheduleCount < 3) await sleep(200);
  }
  return { worker, startLiveRun };
}
