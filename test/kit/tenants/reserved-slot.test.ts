import { dag } from "bide";
import { expect, test } from "vitest";
import { elapsed, kit, range, runOf, runStates, start, takes, trigger } from "../features/support.ts";

test("a task that a pool has woken gives the slot back while it waits for its concurrency", async () => {
  const flow = dag("flow");
  flow.task("call", {
    concurrency: 1,
    pool: "one",
    // It holds the task's concurrency, and no slot of the pool.
    when: ({ runId, signal }) => (runId === "slow" ? kit.sleep("50s", signal).then(() => false) : true),
    run: () => 1,
  });
  const other = dag("other");
  other.task("call", { pool: "one", run: takes("10s", () => elapsed(kit.now)) });
  start([flow, other], { pools: { one: { slots: 1 } } });
  await kit.trigger(other);
  await trigger("woken");
  await trigger("slow");
  await kit.advance("1s");
  const behind = await kit.trigger(other);
  await kit.advance("2m");
  expect((await behind.task("call")).output).toBe("20s");
  expect(await runOf("woken").get()).toMatchObject({ state: "success" });
});

test("tasks do not go round the lines of a pool and of their concurrency", async () => {
  const flow = dag("flow");
  flow.task("call", { concurrency: 1, pool: "one", run: takes("3s") });
  start([flow], { pools: { one: { slots: 1 } }, platform: "cloudflare", maxRunners: 0 });
  await kit.pool("one").resize(0);
  for (const at of range(12)) await trigger(`r${at}`);
  await kit.advance("1m");
  await kit.pool("one").resize(null);
  await kit.advance("2m");
  expect(new Set((await runStates()).split(" "))).toEqual(new Set(["success"]));
});
