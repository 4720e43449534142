// The kit's platform never fails, so these drive the virtual platform itself, and drop its alarms for a while.
import { type DagOptions, dag } from "bide";
import { expect, test } from "vitest";
import { resolveDefinitions } from "../../../src/define/scheduler/options.ts";
import { promisesSettled, VirtualClock } from "../../../src/testing/platform/clock.ts";
import { VirtualPlatform } from "../../../src/testing/platform/platform.ts";
import { elapsed, START } from "./support.ts";

/** An hourly DAG whose scheduler is dead from 1:30 until the cron trigger looks in at 5:30. */
async function liveThroughDowntime(options: DagOptions) {
  const ticks: string[] = [];
  const alerts: string[] = [];
  const flow = dag("flow", { schedule: "@hourly", ...options });
  flow.task("call", { run: ({ logicalDate }) => ticks.push(elapsed(logicalDate)) });
  const definitions = resolveDefinitions({ dags: [flow], alerts: [({ kind }) => alerts.push(kind)] });
  const clock = new VirtualClock(Date.parse(START));
  let isDown = false;
  const platform = new VirtualPlatform(definitions, clock, {
    env: () => ({}),
    carry: (_call, perform) => perform(),
    copy: (value) => structuredClone(value),
    deliveries: (messages) => [{ delayMs: 0, messages }],
    alarmDelays: () => (isDown ? [] : [0]),
    log: () => {},
    crashed: (_process, error) => expect.unreachable(String(error)),
  });
  const visit = () => platform.client("cron").callDag("flow", "visit", {});
  async function passUntil(hours: number) {
    const untilMs = Date.parse(START) + hours * 3_600_000;
    do await promisesSettled();
    while (clock.fireNext(untilMs));
    clock.nowMs = untilMs;
  }

  await visit();
  await passUntil(1.5);
  isDown = true;
  await passUntil(5.5);
  expect(ticks).toEqual(["1h"]);
  isDown = false;
  await visit();
  await passUntil(6.5);
  return { ticks: ticks.join(" "), alerts, skipped: platform.history.read("skippedTicks") };
}

test("without catchup, only the latest missed tick runs, and the others are recorded and alerted once", async () => {
  expect(await liveThroughDowntime({})).toMatchObject({
    ticks: "1h 5h 6h",
    skipped: [{ count: 3, reason: expect.stringContaining("catchup") }],
    alerts: ["run_never_started"],
  });
});

test("with catchup, every missed tick runs, oldest first", async () => {
  expect(await liveThroughDowntime({ catchup: true })).toEqual({ ticks: "1h 2h 3h 4h 5h 6h", skipped: [], alerts: [] });
});
