import { dag, FailError, type Task } from "bide";
import { expect, test } from "vitest";
import { Rig } from "../../../bench/growth/rig.ts";
import { limits } from "../../../src/contract/limits.ts";
import { defaultSizes } from "../../../src/contract/sizes.ts";
import { kit, range, start, trigger } from "../features/support.ts";

const ITEMS = limits.mappedItems;

/** A list, and so many maps over it: one after the other, or side by side. */
function maps(count: number, layout: "chained" | "side by side", run: (item: number, signal: AbortSignal) => unknown) {
  const flow = dag("flow");
  const list = flow.task("list", { run: () => range(ITEMS) });
  let last: Task = list;
  for (const step of range(count)) {
    const each = layout === "chained" ? (last as typeof list) : list;
    last = flow.task(`map${step}`, { each, run: ({ item, signal }) => run(item, signal) });
  }
  return flow;
}

/** Five maps of which five items run and the rest wait: 50,000 instances, more than an object holds. */
function stalled(count = 5) {
  const flow = dag("flow");
  const each = flow.task("list", { run: () => range(ITEMS) });
  for (const step of range(count))
    flow.task(`map${step}`, { each, concurrency: 1, run: ({ signal }) => kit.sleep("4m", signal) });
  return flow;
}

async function writtenIn(time: "1h") {
  const before = kit.usage();
  await kit.advance(time);
  const after = kit.usage();
  return [after.rowsWritten - before.rowsWritten, after.d1BytesSent - before.d1BytesSent];
}

test("a finished run of 30,000 instances is written once, also after a restart", async () => {
  const flow = maps(3, "chained", (item) => item);
  start([flow]);
  const run = await trigger();
  expect(await run.finish()).toMatchObject({ state: "success" });
  await kit.advance("2m");
  expect(kit.usage().d1RowsWritten).toBeLessThan(2_000);
  expect(await writtenIn("1h")).toEqual([0, 0]);
  await kit.deploy({ dags: [flow] });
  await kit.advance("2m");
  expect(await writtenIn("1h")).toEqual([0, 0]);
  expect(await kit.runs("flow")).toMatchObject([{ state: "success" }]);
});

test("a run larger than memory is listed, cleared where it failed, marked and deleted", async () => {
  let [isDown, calls] = [true, 0];
  start([
    maps(5, "side by side", (item) => {
      calls++;
      if (isDown && item % 1_000 === 999) throw new FailError("Down");
    }),
  ]);
  const run = await trigger();
  expect(await run.finish()).toMatchObject({ state: "failed" });
  const listed = await run.tasks();
  expect(new Set(listed.map(({ taskId, mapIndex }) => `${taskId} ${mapIndex}`)).size).toBe(5 * ITEMS + 1);
  expect(listed.filter(({ state }) => state === "failed")).toHaveLength(50);

  await kit.advance("1m");
  const before = kit.usage();
  await run.mark("map4", "success", 9_999);
  expect(await run.task("map4", 9_999)).toMatchObject({ state: "success" });
  expect(kit.usage().rowsWritten - before.rowsWritten).toBeLessThan(1_000);

  [isDown, calls] = [false, 0];
  await run.clear({ onlyFailed: true });
  expect(await run.finish()).toMatchObject({ state: "success" });
  expect(calls).toBe(49);

  await run.delete();
  expect(await kit.runs("flow")).toEqual([]);
  await kit.advance("3d");
  expect(await writtenIn("1h")).toEqual([0, 0]);
});

test("a run larger than memory is cancelled, cleared whole, and has a map marked", async () => {
  start([stalled()]);
  const run = await trigger();
  await kit.advance("5m");
  expect((await run.cancel()).run.state).toBe("cancelled");
  expect(await run.task("map4", ITEMS - 1)).toMatchObject({ state: "cancelled" });

  await run.clear();
  await kit.advance("1m");
  expect(await run.task("map4", 0)).toMatchObject({ state: "running" });
  expect(await run.task("map4", ITEMS - 1)).toMatchObject({ state: "waiting" });
  for (const step of range(5)) await run.mark(`map${step}`, "success", { output: [] });
  expect(await run.finish({ within: "1m" })).toMatchObject({ state: "success" });
});

test("a clear of chained maps that do not fit in memory reads each page once", async () => {
  const flow = maps(6, "chained", (item) => item);
  const rig = new Rig({ dags: [flow] }, { invariants: false });
  const { runId } = await rig.trigger("flow");
  await rig.advance("1m");
  const before = rig.usage();
  await rig.driver.platform
    .client("test")
    .callDag("flow", "clear", { runId, actor: "test", downstream: true, onlyFailed: false, dryRun: false });
  const pages = 6 * Math.ceil(ITEMS / defaultSizes.page);
  expect((rig.usage().rowsRead - before.rowsRead) / pages).toBeCloseTo(1, 1);
});

test("the map that would pass the limit on a run's instances fails, and says why", async () => {
  start([stalled(20)]);
  const run = await trigger();
  const states = Object.entries(await run.states());
  expect(states.filter(([, state]) => state === "failed")).toEqual([["map19", "failed"]]);
  expect((await run.task("map19")).error).toMatchObject({
    name: "MappingError",
    message:
      'Task "map19" maps over the output of "list", whose 10000 items would give this run 200021 task instances. ' +
      "The limit is 200000.",
  });
});
