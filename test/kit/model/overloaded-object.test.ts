// What a consumer does when the platform turns its calls away as overloaded.
import { expect, test } from "vitest";
import { Rig } from "../../../bench/growth/rig.ts";
import { dag } from "../../../src/index.ts";
import { Reset } from "../../../src/testing/platform/process.ts";

/** A run whose one task takes so long. `overload` refuses the calls to its object for a time, and lists them. */
async function underWay(takes: "1s" | "12s") {
  const task = { starts: 0, ends: 0 };
  const flow = dag("busy");
  flow.task("work", {
    run: async ({ signal }) => {
      task.starts++;
      await rig.sleep(takes, signal);
      task.ends++;
    },
  });
  const rig: Rig = new Rig({ dags: [flow] });
  await rig.trigger("busy");
  const object = rig.driver.platform.objects.dag.get("busy")!;
  const overload = async (lasts: "5s" | "20s" | "5m"): Promise<number[]> => {
    const callsMs: number[] = [];
    object.call = () => {
      callsMs.push(rig.elapsedMs);
      return Promise.reject(Object.assign(new Reset("Too many requests"), { overloaded: true }));
    };
    await rig.advance(lasts);
    Reflect.deleteProperty(object, "call");
    return callsMs;
  };
  const states = () => rig.driver.platform.history.read("run").map(({ summary }) => summary.state);
  return { rig, task, overload, states };
}

test("a result is kept and handed in later, by calls that come ever more rarely", async () => {
  const { rig, task, overload, states } = await underWay("1s");
  const callsMs = await overload("20s");
  const gapsMs = callsMs.slice(1).map((atMs, before) => atMs - callsMs[before]!);
  expect(gapsMs.length).toBeGreaterThanOrEqual(3);
  expect(gapsMs[0]).toBeGreaterThanOrEqual(750);
  expect(gapsMs[2]).toBeGreaterThanOrEqual(3_000);
  await rig.advance("1m");
  expect([task, states()]).toEqual([{ starts: 1, ends: 1 }, ["success"]]);
});

test("a task goes on while its heartbeat is refused for a short time", async () => {
  const { rig, task, overload, states } = await underWay("12s");
  expect((await overload("5s")).length).toBeGreaterThan(0);
  await rig.advance("1m");
  expect([task, states()]).toEqual([{ starts: 1, ends: 1 }, ["success"]]);
});

test("if the overload lasts, the consumer gives up, and the task runs again afterwards", async () => {
  const { rig, task, overload, states } = await underWay("1s");
  await overload("5m");
  expect(rig.driver.platform.invocations.size).toBe(0);
  await rig.advance("1m");
  expect([task.starts, states()]).toEqual([2, ["success"]]);
});
