import { asset, dag } from "bide";
import { afterEach, expect, test, vi } from "vitest";
import { MemoryStore } from "../../../src/testing/platform/store.ts";
import { advanceTo, ending, kit, runStates, START, start, startTask, takes, trigger } from "./support.ts";

const HOURLY = "30 * * * *";
const run = () => 1;
const kinds = () => kit.alerts.map(({ kind }) => kind);

afterEach(() => vi.restoreAllMocks());

/** The object notices at its next commit, which reading its status makes. */
async function hold(gigabytes: number, dagId = "flow") {
  vi.spyOn(MemoryStore.prototype, "sizeBytes").mockReturnValue(gigabytes * 1e9);
  await kit.advance("1s");
  await kit.status(dagId);
  await kit.advance("1s");
}

test("each level is one alert, however the size hovers", async () => {
  startTask({ run });
  for (const gigabytes of [6.9, 7, 6.8, 7.2, 9, 8.8, 9.1, 8]) await hold(gigabytes);
  expect(kinds()).toEqual(["storage_filling", "storage_full"]);
  expect(kit.alerts[0]).toMatchObject({ dagId: "flow", message: expect.stringContaining("7 GB of its 10 GB") });
  for (const gigabytes of [6, 7]) await hold(gigabytes);
  expect(kinds()).toEqual(["storage_filling", "storage_full", "storage_filling"]);
});

test("a full DAG refuses new runs, also after a restart, and ends those that it has", async () => {
  const flow = startTask({ run: takes("1m") }, { maxActiveRuns: 1 });
  await trigger("running");
  const queued = await trigger("queued");
  await hold(9.2);
  await expect(trigger("new")).rejects.toThrow(/holds 9.2 GB of its 10 GB, so it takes no new runs.*retention/);
  expect((await trigger("queued")).runId).toBe("queued");
  expect(await ending(queued)).toBe("success at 2m");
  await kit.deploy({ dags: [flow] });
  await expect(trigger("new")).rejects.toThrow("no new runs");
  expect([await runStates(), kinds()]).toEqual(["success success", ["storage_full"]]);
});

test("without catchup, its ticks are listed as skipped, with an alert", async () => {
  startTask({ run }, { schedule: HOURLY });
  await hold(9);
  await advanceTo("2h");
  const skippedTicks = await kit.skippedTicks("flow");
  expect(skippedTicks).toMatchObject([1, 2].map(() => ({ count: 1, reason: expect.stringContaining("9 GB") })));
  expect(kinds()).toEqual(["storage_full", "run_never_started"]);
  await hold(8);
  await advanceTo("3h");
  expect(await runStates()).toBe("success");
});

test("with catchup, its ticks wait", async () => {
  startTask({ run }, { schedule: HOURLY, catchup: true, startDate: START });
  await hold(9);
  await advanceTo("3h");
  expect(await runStates()).toBe("");
  await hold(8);
  expect(await runStates()).toBe("success success success");
});

test("a new backfill is refused, and one under way waits", async () => {
  startTask({ run: takes("1m") }, { schedule: HOURLY });
  const range = { from: "2026-12-01T00:00:00Z", to: "2026-12-01T03:00:00Z", maxActiveRuns: 1 };
  await kit.backfill("flow", range);
  await hold(9);
  await expect(kit.backfill("flow", range)).rejects.toThrow("no new runs");
  await advanceTo("10m");
  expect(await runStates()).toBe("success");
  await hold(8);
  await advanceTo("20m");
  expect(await runStates()).toBe("success success success");
});

test("asset updates wait", async () => {
  const orders = asset("orders");
  const [writer, reader] = [dag("flow"), dag("reader", { schedule: orders })];
  writer.task("write", { updates: [orders], run: takes("1m") });
  reader.task("read", { run });
  start([writer, reader]);
  await trigger();
  await hold(9, "reader");
  await advanceTo("1h");
  expect([await runStates(), await runStates("reader")]).toEqual(["success", ""]);
  await hold(8, "reader");
  expect(await runStates("reader")).toBe("success");
});

test("pruning goes on, and the ticks that waited then run with no one asking", async () => {
  const sizeBytes = Reflect.get(MemoryStore.prototype, "sizeBytes");
  vi.spyOn(MemoryStore.prototype, "sizeBytes").mockImplementation(function (this: MemoryStore) {
    return sizeBytes.call(this) * 20_000;
  });
  startTask({ run }, { schedule: HOURLY, catchup: true, startDate: START }, { retention: "2h" });
  await trigger("large", { text: "x".repeat(500_000) });
  await advanceTo("110m");
  expect([await runStates(), kinds()]).toEqual(["success", ["storage_full"]]);
  await advanceTo("140m");
  expect((await kit.runs("flow")).map(({ trigger: by }) => by)).toEqual(["schedule", "schedule"]);
});
