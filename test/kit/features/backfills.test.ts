import type { DagOptions, TaskContext } from "bide";
import { expect, test } from "vitest";
import { advanceTo, down, kit, runStates, service, startTask, takes, trigger } from "./support.ts";

const DAYS = { from: "2026-12-01", to: "2026-12-03" };
const dayOf = ({ logicalDate }: TaskContext) => logicalDate.getUTCDate();

function startDaily(answer?: (context: TaskContext) => unknown, options: DagOptions = {}, retention?: string) {
  const worker = service(answer);
  startTask({ timeout: "14m", run: worker.call }, { schedule: "@daily", ...options }, { retention });
  return worker;
}

test("day three starts as soon as a slot is free, while day one is slow", async () => {
  const worker = startDaily((context) => takes(dayOf(context) === 1 ? "10m" : "1m")(context));
  await kit.backfill("flow", { ...DAYS, maxActiveRuns: 2 });
  await advanceTo("5m");
  expect([worker.calls.map(dayOf), worker.times()]).toEqual([[1, 2, 3], "0s 0s 1m"]);
  expect(await kit.backfills("flow")).toMatchObject([{ state: "running", total: 3, active: 1, succeeded: 2 }]);
  expect((await kit.runs("flow"))[0]).toMatchObject({ trigger: "backfill", backfillId: expect.any(String) });
});

test("the DAG's maxActiveRuns caps it too, and a live run goes first", async () => {
  const worker = startDaily(takes("1m"), { maxActiveRuns: 1 });
  await kit.backfill("flow", { ...DAYS, maxActiveRuns: 3 });
  await trigger("live");
  await advanceTo("1h");
  expect(worker.times()).toBe("0s 1m 2m 3m");
  expect(worker.calls[1]?.runId).toBe("live");
});

test.each([
  ["none", ["skip", "skip", "create"], [3]],
  ["failed", ["skip", "rerun", "create"], [2, 3]],
  ["all", ["rerun", "rerun", "create"], [1, 2, 3]],
] as const)("reprocess %s does what its dry run says", async (reprocess, actions, days) => {
  const worker = startDaily((context) => dayOf(context) !== 2 || down());
  await kit.backfill("flow", { ...DAYS, to: "2026-12-02" });
  const { preview } = await kit.backfill("flow", { ...DAYS, reprocess, dryRun: true });
  expect(preview?.map(({ action }) => action)).toEqual(actions);
  expect(worker.calls).toHaveLength(2);
  await kit.backfill("flow", { ...DAYS, reprocess });
  expect(worker.calls.slice(2).map(dayOf)).toEqual(days);
  expect(await runStates()).toBe("success failed success");
});

test("two backfills over the same days run each once, and both finish", async () => {
  const worker = startDaily(takes("1m"));
  await kit.backfill("flow", { ...DAYS, maxActiveRuns: 1 });
  await kit.backfill("flow", { ...DAYS, maxActiveRuns: 1 });
  await advanceTo("1h");
  expect(worker.calls.map(dayOf)).toEqual([1, 2, 3]);
  expect(await kit.backfills("flow")).toMatchObject([{ state: "finished" }, { state: "finished" }]);
});

test("a cancel starts no more runs", async () => {
  const worker = startDaily(takes("1m"));
  const { backfillId } = await kit.backfill("flow", { ...DAYS, maxActiveRuns: 1 });
  await kit.steerBackfill("flow", backfillId ?? "", "cancel");
  await advanceTo("1h");
  expect(worker.calls).toHaveLength(1);
  expect(await kit.backfills("flow")).toMatchObject([{ state: "cancelled", active: 0 }]);
});

test("a paused DAG holds it back", async () => {
  const worker = startDaily();
  await kit.pause("flow");
  await kit.backfill("flow", DAYS);
  await advanceTo("1h");
  await kit.unpause("flow");
  expect(worker.times()).toBe("1h 1h 1h");
});

test("with overlap cancel, it neither cancels a live run nor its own", async () => {
  startDaily(takes("1m"), { overlap: "cancel" });
  await trigger("live");
  await kit.backfill("flow", DAYS);
  await advanceTo("1h");
  expect(await runStates()).toBe("success success success success");
});

test("100,000 ticks are accepted at once, and made 16 at a time", async () => {
  startDaily(takes("10m"), { schedule: "0 * * * *" });
  const to = new Date(Date.parse("2010-01-01") + 99_999 * 3_600_000).toISOString();
  expect(await kit.backfill("flow", { from: "2010-01-01", to })).toMatchObject({ total: 100_000, maxActiveRuns: 16 });
  await advanceTo("15m");
  expect(await kit.runs("flow")).toHaveLength(32);
});

test("it keeps within the DAG's dates, and leaves the future to the schedule", async () => {
  const worker = startDaily(undefined, { startDate: "2026-12-30" });
  await advanceTo("1h");
  await kit.backfill("flow", { from: "2026-12-01", to: "2027-01-01" });
  await advanceTo("1d1h");
  expect(worker.calls.map(dayOf)).toEqual([30, 31, 1, 2]);
});

test("over pruned ticks it asks for reprocess all", async () => {
  const worker = startDaily(undefined, { endDate: "2026-12-31" }, "7d");
  await kit.backfill("flow", DAYS);
  await advanceTo("10d");
  await expect(kit.backfill("flow", DAYS)).rejects.toThrow(/pruned.*all/s);
  await kit.backfill("flow", { ...DAYS, reprocess: "all" });
  expect(worker.calls.map(dayOf)).toEqual([1, 2, 3, 1, 2, 3]);
});

test("a DAG with no schedule is refused", async () => {
  startTask({ run: () => 1 });
  await expect(kit.backfill("flow", DAYS)).rejects.toThrow(/schedule/);
});
