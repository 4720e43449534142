import { dag, type DagOptions } from "bide";
import { expect, test } from "vitest";
import { down, ending, kit, start, stateOf, trigger } from "./support.ts";

function startCluster(options: DagOptions = {}) {
  const world = {
    failing: new Set<string>(),
    takes: {} as Record<string, string>,
    events: [] as string[],
    keys: [] as string[],
  };
  async function work(name: string, signal: AbortSignal) {
    await kit
      .sleep(world.takes[name] ?? "1m", signal)
      .catch((error) => (world.events.push(`${name} stopped`), Promise.reject(error)));
    if (world.failing.has(name)) down();
    world.events.push(name);
  }
  const flow = dag("flow", options);
  const check = flow.task("check", { run: ({ signal }) => work("check", signal) });
  const create = flow.task("create", {
    after: [check],
    run: async ({ signal, idempotencyKey }) => (
      await work("create", signal),
      `cluster ${world.keys.push(idempotencyKey)}`
    ),
  });
  const [a, b] = ["a", "b"].map((id) => flow.task(id, { after: [create], run: ({ signal }) => work(id, signal) }));
  const join = flow.task("join", { after: [a!, b!], run: ({ signal }) => work("join", signal) });
  flow.task("drop", {
    after: [join],
    teardownOf: create,
    run: async ({ inputs, signal }) => (await work("drop", signal), inputs.create ?? "nothing"),
  });
  start([flow]);
  return world;
}

test("a teardown waits for all that lies between, and hides no failure", async () => {
  const world = startCluster();
  world.failing.add("a");
  world.takes.b = "3m";
  const run = await trigger();
  expect([await ending(run), world.events.join(" ")]).toEqual(["failed at 6m", "check create b drop"]);
  expect((await run.task("drop")).output).toBe("cluster 1");
});

test("it runs after a set-up that failed, and not after one that never began", async () => {
  const world = startCluster();
  world.failing.add("create");
  const first = await trigger();
  expect([(await first.finish()).state, (await first.task("drop")).output]).toEqual(["failed", "nothing"]);
  world.failing.add("check");
  const second = await trigger();
  expect([(await second.finish()).state, (await second.task("drop")).state]).toEqual(["failed", "skipped"]);
});

test("a teardown that fails degrades the run", async () => {
  startCluster().failing.add("drop");
  expect((await (await trigger()).finish()).state).toBe("degraded");
});

test("after a cancel it runs once the others have stopped, whatever is cancelled or paused again", async () => {
  const world = startCluster();
  const run = await trigger();
  await kit.advance("150s");
  await run.cancel({ note: "Enough." });
  await kit.pause("flow");
  await run.cancel();
  expect(await stateOf(run)).toBe("running");
  expect(await run.finish({ within: "70s" })).toMatchObject({ state: "cancelled", note: "Enough." });
  expect(world.events.join(", ")).toBe("check, create, a stopped, b stopped, drop");
});

test("a cancel before the set-up ends the run at once", async () => {
  startCluster();
  expect((await (await trigger()).cancel()).run.state).toBe("cancelled");
});

test("it runs after the run's timeout, and its failure after a cancel is no quiet end", async () => {
  const world = startCluster({ timeout: "90s" });
  const run = await trigger();
  expect([(await run.finish()).state, world.events.join(", ")]).toEqual(["failed", "check, create stopped, drop"]);
  world.failing.add("drop");
  const second = await trigger();
  await kit.advance("70s");
  await second.cancel();
  expect([(await second.finish()).state, kit.alerts.length]).toEqual(["failed", 2]);
});

test("clearing a task between the two clears both, in order and under new keys", async () => {
  const world = startCluster();
  world.failing.add("join");
  const run = await trigger();
  await run.finish();
  world.failing.clear();
  world.events.length = 0;
  const { changed } = await run.clear({ onlyFailed: true });
  expect(changed.map(({ taskId }) => taskId)).toEqual(["create", "join", "drop"]);
  expect([(await run.finish()).state, world.events.join(" ")]).toEqual(["success", "create join drop"]);
  expect([new Set(world.keys).size, (await run.task("drop")).output]).toEqual([2, "cluster 2"]);
});

test("what is still set up is used as it is, and is not orphaned by new keys", async () => {
  const world = startCluster();
  world.failing.add("a");
  world.takes.b = "4m";
  const run = await trigger();
  await kit.advance("200s");
  world.failing.clear();
  await expect(run.clear({ fresh: true })).rejects.toThrow(/"create" has not been torn down/);
  await run.clear({ onlyFailed: true });
  expect([(await run.finish()).state, world.events.join(" ")]).toEqual(["success", "check create a b join drop"]);
});

test("a teardown that is cleared by itself has still torn down", async () => {
  const world = startCluster();
  const run = await trigger();
  await run.finish();
  world.events.length = 0;
  await kit.pause("flow");
  await run.clear({ taskIds: ["drop"] });
  await run.clear({ taskIds: ["join"] });
  await kit.unpause("flow");
  expect([(await run.finish()).state, world.events.join(" ")]).toEqual(["success", "create join drop"]);
  expect(new Set(world.keys).size).toBe(2);
});

test("the teardown of a map gets what its items had made", async () => {
  const flow = dag("flow");
  const create = flow.task("create", {
    each: flow.task("list", { run: () => [1, 2] }),
    run: ({ item }) => (item === 2 ? down() : `cluster ${item}`),
  });
  flow.task("drop", { teardownOf: create, run: ({ inputs }) => inputs.create });
  start([flow]);
  const run = await trigger();
  expect([await stateOf(run), (await run.task("drop")).output]).toEqual(["failed", ["cluster 1", null]]);
});
