import { dag, settled, SkipError } from "bide";
import { expect, test } from "vitest";
import { down, start, stateOf, trigger } from "./support.ts";

const error = { name: "Error", message: "The service is down" };

function startTenants() {
  const world = { bad: "b", tenants: ["a", "b", "c"] };
  const flow = dag("flow");
  const sync = flow.task("sync", {
    each: flow.task("list", { run: () => world.tenants }),
    run: ({ item }) => {
      if (item === "c") throw new SkipError();
      return item === world.bad ? down() : item.length;
    },
  });
  flow.task("report", { after: [settled(sync)], run: ({ inputs }) => inputs.sync });
  flow.task("tell", { each: settled(sync), run: ({ item }) => `${item.item} ${item.state}` });
  start([flow]);
  return world;
}

test("one bad item hides no good one, and the run is degraded", async () => {
  startTenants();
  const run = await trigger();
  expect((await run.task("report")).output).toEqual([
    { item: "a", state: "success", output: 1 },
    { item: "b", state: "failed", error },
    { item: "c", state: "skipped" },
  ]);
  expect((await run.task("tell")).output).toEqual(["a success", "b failed", "c skipped"]);
  expect(await stateOf(run)).toBe("degraded");
});

test("a repair of the bad item reaches what follows", async () => {
  const world = startTenants();
  const run = await trigger();
  world.bad = "";
  await run.clear({ onlyFailed: true, downstream: true });
  expect([await stateOf(run), (await run.task("tell")).output]).toEqual([
    "success",
    ["a success", "b success", "c skipped"],
  ]);
});

test("items that no longer match their list are not given", async () => {
  const world = startTenants();
  const run = await trigger();
  world.tenants = ["x", "y", "z"];
  await run.clear({ taskIds: ["list"], downstream: false });
  await run.clear({ taskIds: ["report", "tell"], downstream: false });
  for (const taskId of ["report", "tell"]) expect((await run.task(taskId)).error?.message).toMatch(/no longer match/);
});

test("a plain task is taken however it ended, beside one that must succeed", async () => {
  const flow = dag("flow");
  const [good, bad] = [flow.task("good", { run: () => 1 }), flow.task("bad", { run: down })];
  const never = flow.task("never", { after: [bad], run: () => 2 });
  flow.task("report", { after: [settled(good), settled(bad), settled(never)], run: ({ inputs }) => inputs });
  flow.task("strict", { after: [settled(good), bad], run: () => 3 });
  start([flow]);
  const run = await trigger();
  expect((await run.task("report")).output).toEqual({
    good: { state: "success", output: 1 },
    bad: { state: "failed", error },
    never: { state: "upstream_failed" },
  });
  expect((await run.task("strict")).state).toBe("upstream_failed");
});

test("a definition that cannot work is refused", () => {
  const flow = dag("flow");
  const list = flow.task("list", { run: () => [1] });
  expect(() => flow.task("a", { each: settled(list) as never, run() {} })).toThrow(/only for a mapped task/);
  expect(() => flow.task("b", { after: [list, settled(list)], run() {} })).toThrow(/both settled and as it is/);
  expect(() => flow.task("c", { teardownOf: list, triggerRule: "always", run() {} })).toThrow(/Remove triggerRule/);
});

test("a map over settled items is not given those of a list that has been replaced", async () => {
  const world = { list: ["a"], seen: [] as unknown[] };
  const flow = dag("flow");
  const sync = flow.task("sync", { each: flow.task("list", { run: () => world.list }), run: ({ item }) => item });
  flow.task("report", {
    each: settled(sync),
    run: async ({ item, step }) => (await step.sleep("nap", "1h"), void world.seen.push(item)),
  });
  start([flow]);
  const run = await trigger();
  world.list = ["b"];
  await run.clear({ taskIds: ["list"] });
  await run.finish();
  expect([world.seen, (await run.task("report")).error?.message]).toEqual([[], expect.stringMatching(/Clear "sync"/)]);
  await run.clear({ taskIds: ["sync"] });
  await run.finish();
  expect(world.seen).toEqual([{ item: "b", state: "success", output: "b" }]);
});

test("nor is it given an item that has been repaired since its result was made", async () => {
  let version = 0;
  const flow = dag("flow");
  const fetch = flow.task("fetch", { each: flow.task("list", { run: () => [1] }), run: () => ++version });
  const sync = flow.task("sync", { each: fetch, run: ({ item }) => item });
  flow.task("report", { each: settled(sync), run: ({ item }) => item });
  start([flow]);
  const run = await trigger();
  await run.clear({ taskIds: ["fetch"], mapIndex: 0 });
  await run.clear({ taskIds: ["report"], mapIndex: 0 });
  expect((await run.task("report", 0)).error?.message).toMatch(/Clear "sync"/);
});
