// Rows written are most of the bill. The clock stands still, far ahead, and the test fires each alarm itself: so the
// counts do not depend on how fast the machine is.
import { runDurableObjectAlarm, runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { meterEnv } from "../../../bench/meter/bindings.ts";
import { readMeter } from "../../../bench/meter/counters.ts";
import { subtract } from "../../../bench/meter/usage.ts";
import { ensureMigrated } from "../../../src/history/migrate.ts";
import type { Bindings } from "../../../src/worker/runtime.ts";
import { scheduler } from "./worker.ts";

const { BIDE_DAG, BIDE_DB } = env as unknown as Bindings;
const client = scheduler.client(meterEnv(env, "worker"));
const runsInHistory = () => BIDE_DB.prepare("select count(*) as runs from runs").first("runs");

beforeAll(() => void vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 86_400_000 }));
afterAll(() => void vi.useRealTimers());

async function atRest() {
  for (let calm = 0; calm < 3; calm = readMeter().busy === 0 ? calm + 1 : 0) {
    await new Promise((resolve) => setTimeout(resolve, 10));
  }
}

/** From the trigger until the runs are pruned and no alarm is left. */
async function wholeLife(dagId: string, runs: number) {
  const before = readMeter().usage;
  const requests = Array.from({ length: runs }, () => ({}));
  const ended = await client.triggerBatch(dagId, requests, { wait: "50s" });
  expect(ended.map(({ state }) => state)).toEqual(requests.map(() => "success"));

  const stub = BIDE_DAG.getByName(dagId);
  const inHistory = [];
  for (;;) {
    await atRest();
    const alarmMs = await runInDurableObject(stub, (_, ctx) => ctx.storage.getAlarm());
    if (alarmMs === null) break;
    vi.setSystemTime(Math.max(Date.now(), alarmMs));
    await runDurableObjectAlarm(stub);
    await atRest();
    inHistory.push(await runsInHistory());
  }
  expect([Math.max(...(inHistory as number[])), inHistory.at(-1)]).toEqual([runs, 0]);
  const { objectRowsWritten, d1RowsWritten } = subtract(readMeter().usage, before);
  return { object: objectRowsWritten, d1: d1RowsWritten };
}

beforeAll(async () => {
  // The migrations, and each DAG's first rows, are written once.
  await ensureMigrated(BIDE_DB);
  for (const dagId of ["many", "chain", "fanout"]) await wholeLife(dagId, 1);
});

// The most rows, in the object and in D1. Lower them when a change saves some.
test.each([
  { name: "a lone five-task run", dagId: "many", runs: 1, object: 26, d1: 6 },
  { name: "a chain of 50 tasks", dagId: "chain", runs: 1, object: 75, d1: 6 },
  { name: "a fan-out to 200 tasks", dagId: "fanout", runs: 1, object: 50, d1: 12 },
  { name: "200 five-task runs, under three a task", dagId: "many", runs: 200, object: 1_950, d1: 1_001 },
])("the rows written for $name", async ({ dagId, runs, object, d1 }) => {
  const written = await wholeLife(dagId, runs);
  expect(written.object).toBeLessThanOrEqual(object);
  expect(written.d1).toBeLessThanOrEqual(d1);
  // A run is at least stored and deleted, so fewer would mean that the meter is blind.
  expect(Math.min(written.object, written.d1)).toBeGreaterThanOrEqual(2 * runs);
});
