import { expect, test } from "vitest";
import { kit, service, startTask, takes, trigger } from "../features/support.ts";

test.for([
  ["a pool", { pool: "one" }, {}],
  ["concurrency", { concurrency: 1 }, {}],
  ["maxActiveRuns", {}, { maxActiveRuns: 1 }],
] as const)("under %s, a live run goes before a backfill's", async ([, taskOptions, dagOptions]) => {
  const api = service(takes("1m"));
  const pools = { one: { slots: 1 } };
  const flow = startTask({ run: api.call, ...taskOptions }, { schedule: "0 6 * * *", ...dagOptions }, { pools });
  await kit.backfill(flow, { from: "2026-12-01", to: "2026-12-30" });
  await kit.advance("30s");
  await trigger("live");
  await kit.deploy({ dags: [flow], pools });
  await kit.advance("2h");
  const order = [...new Set(api.calls.map(({ runId }) => runId))];
  expect(order).toHaveLength(31);
  expect(order.indexOf("live")).toBe(1);
});
