import { dag } from "bide";
import { expect, test, vi } from "vitest";
import type { SensorOptions } from "../../../src/define/task/types.ts";
import { advanceTo, busy, down, elapsed, ending, kit, service, start, takes } from "./support.ts";

function startSensor(options: SensorOptions<unknown, never, "all_success", undefined, never, unknown>) {
  const flow = dag("flow");
  flow.sensor("file", options);
  return start([flow], { pools: { api: { slots: 1 } } }).trigger(flow);
}

test("the timeout counts from the first poke, spans retries and is not retried", async () => {
  const bucket = service(() => bucket.calls.length === 1 && down());
  const onRetry = vi.fn();
  const run = await startSensor({ interval: "10s", timeout: "60s", retries: 2, onRetry, poke: bucket.call });
  expect(await ending(run)).toBe("failed at 1m");
  expect(bucket.times()).toMatch(/^0s 30s 40s 50s( 1m)?$/);
  expect((await run.task("file")).tryNumber).toBe(2);
  expect(onRetry).toHaveBeenCalledOnce();
});

test("a retry's delay does not carry it past its timeout", async () => {
  const run = await startSensor({ timeout: "1m", retries: 2, retryDelay: "1h", softFail: true, poke: down });
  await run.finish();
  expect(elapsed((await run.task("file")).endedAt)).toBe("1m");
});

test("a policy's reschedule does not carry it past its timeout", async () => {
  const retryPolicy = { action: "reschedule", delay: "1h", maxReschedules: 5 } as const;
  expect(await ending(await startSensor({ timeout: "10m", retryPolicy, poke: busy }))).toBe("failed at 10m");
});

test.each([null, 0, "", true, { key: "file.csv" }])("%j from poke is its output", async (value) => {
  const answers = [false, undefined, value];
  const run = await startSensor({ timeout: "1h", poke: () => answers.shift() });
  expect(await ending(run)).toBe("success at 2m");
  expect((await run.task("file")).output).toEqual(value);
});

test("backoff doubles the interval up to maxInterval", async () => {
  const bucket = service(() => bucket.calls.length === 6);
  const options = { interval: "1m", backoff: "exponential", maxInterval: "5m", timeout: "1h" } as const;
  await (await startSensor({ ...options, poke: bucket.call })).finish();
  expect(bucket.times()).toBe("0s 1m 3m 7m 12m 17m");
});

test("softFail skips at the timeout, but does not excuse an error", async () => {
  const absent = await startSensor({ timeout: "1h", softFail: true, poke: () => false });
  expect(await ending(absent)).toBe("success at 1h");
  expect(await absent.states()).toEqual({ file: "skipped" });
  expect(await ending(await startSensor({ timeout: "1h", softFail: true, poke: down }))).toBe("failed at 0s");
});

test("pokes use up none of a policy's bounds, and have their own counter", async () => {
  const bucket = service(() => ([4, 8].includes(bucket.calls.length) ? busy() : bucket.calls.length === 9));
  const retryPolicy = { action: "reschedule", delay: "5m", maxReschedules: 2 } as const;
  const run = await startSensor({ timeout: "1d", retryPolicy, poke: bucket.call });
  expect(await ending(run)).toBe("success at 16m");
  expect((await run.reschedules("file")).map(({ source, count }) => source + count).join(" ")).toBe(
    "sensor1 sensor2 sensor3 policy1 sensor4 sensor5 sensor6 policy2",
  );
});

test("it holds no slot between pokes, and says when it pokes next and when it gives up", async () => {
  const run = await startSensor({ pool: "api", interval: "10m", timeout: "1h", poke: () => false });
  await advanceTo("15m");
  expect((await kit.pool("api").get()).used).toBe(0);
  const { waitingOn, pokeCount } = await run.task("file");
  expect([pokeCount, elapsed(waitingOn?.until), elapsed(waitingOn?.givesUpAt)]).toEqual([2, "20m", "1h"]);
});

test("pokeTimeout limits one call", async () => {
  expect(await ending(await startSensor({ timeout: "1h", pokeTimeout: "10s", poke: takes("1m") }))).toBe(
    "failed at 10s",
  );
});

test("a cleared sensor gets its whole timeout again", async () => {
  const run = await startSensor({ interval: "10m", timeout: "1h", poke: () => false });
  await advanceTo("3h");
  await run.clear();
  expect(await ending(run)).toBe("failed at 4h");
});
