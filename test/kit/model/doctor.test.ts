// Doctor's measurements, taken on the model, whose true times are known.
import { dag } from "bide";
import { expect, test } from "vitest";
import { checkQueue } from "../../../src/operations/deployment/check-queue.ts";
import { timings } from "../../../src/operations/deployment/timings.ts";
import { createService, type Scope } from "../../../src/operations/service.ts";
import { Driver } from "../../../src/testing/driver.ts";
import { type PlatformOptions, readPlatform } from "../../../src/testing/model/options.ts";
import { TaskEffects } from "../../../src/testing/task-effects.ts";

/** It has no D1, which none of this may need. */
function deploy(platform: PlatformOptions, maxRunners = 64) {
  const slow = dag("slow");
  slow.task("work", { run: ({ signal }): Promise<void> => new TaskEffects(driver).request("4m", signal) });
  const settings = { env: {}, startMs: Date.UTC(2027), patienceMs: 3_000, callAlertChannels: false };
  const driver = new Driver({ dags: [slow], maxRunners }, { ...settings, model: readPlatform(platform) });
  async function ask<Answer>(operation: (scope: Scope) => Promise<Answer>) {
    const askedAtMs = driver.clock.nowMs;
    return driver.act(async (runtime) => {
      const answer = await operation({ ...createService(runtime, driver.platform.definitions), actor: "test" });
      return { answer, waitedMs: driver.clock.nowMs - askedAtMs };
    });
  }
  async function occupyQueue() {
    const runs = [{ runId: "r", params: "{}" }];
    await ask(({ callDag }) => callDag("slow", "trigger", { runs, actor: "test", trigger: "api" }));
    await driver.advanceTo(driver.clock.nowMs + 5_000);
  }
  return { ask, occupyQueue };
}

test.each<PlatformOptions>([
  { queueDelay: "200ms", callTime: "10ms", commitTime: "5ms", newObjectTime: "100ms" },
  { queueDelay: "1000ms", callTime: "30ms", commitTime: "15ms", newObjectTime: "250ms" },
  { queueDelay: "5000ms", callTime: "250ms", commitTime: "40ms", newObjectTime: "800ms" },
])("the timings give back the model's own: $queueDelay, $callTime, $commitTime, $newObjectTime", async (platform) => {
  expect((await deploy(platform).ask(timings)).answer.platform).toEqual(platform);
});

test("a queue that a slow task holds is called busy within a few seconds, and is not timed", async () => {
  const { ask, occupyQueue } = deploy({}, 0);
  await occupyQueue();
  const { answer, waitedMs } = await ask(checkQueue);
  expect(answer).toMatchObject({ status: "ok", detail: expect.stringMatching(/busy with slow tasks of: slow\./) });
  expect(waitedMs).toBeLessThan(4_000);
  expect((await ask(timings)).answer).toMatchObject({ queueDelayMs: null, runnerStartMs: null, callMs: 30 });
});

test.each([
  ["8s", "ok"],
  ["1h", "failed"],
] as const)("an idle queue that takes %s is %s", async (queueDelay, status) => {
  expect((await deploy({ queueDelay }).ask(checkQueue)).answer).toMatchObject({ status });
});
