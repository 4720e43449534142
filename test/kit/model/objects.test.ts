import { expect, test } from "vitest";
import type { PlatformOptions } from "bide/testing";
import { barePlatform, sleep } from "./bare-platform.ts";

/** An object that writes, or waits five seconds, when it is told to. */
function counter(options: PlatformOptions = {}) {
  const platform = barePlatform(options);
  const lives: number[] = [];
  const object = platform.object((storage, process) => {
    lives.push(platform.clock.nowMs);
    return {
      async call(command: string) {
        if (command === "write") storage.put("key", "value");
        if (command === "wait") await sleep(process, 5_000);
        if (command === "linger") process.setTimer(60_000, () => {});
        return storage.get("key");
      },
    };
  });
  return { ...platform, ...object, lives };
}

test("a call takes its time, the first one more, and one that writes waits for the commit", async () => {
  const { call, timed } = counter({ callTime: "31ms" });
  expect([await timed(call()), await timed(call()), await timed(call("write"))]).toEqual([281, 31, 46]);
});

test("a write is lost, and its caller hears of no success, if the object is evicted before the commit", async () => {
  const { call, target, clock, timed } = counter({ newObjectTime: "0s" });
  clock.setTimer(25, () => target.evict());
  await expect(timed(call("write"))).rejects.toThrow("was reset");
  expect(target.store.get("key")).toBeUndefined();
});

test("an object's calls wait for its commit, but its queue messages do not", async () => {
  const { clock, call, object, timed } = barePlatform({ callTime: "0s", newObjectTime: "0s", d1Time: "0s" });
  const leftMs: Record<string, number> = {};
  const writer = object((storage, process) => ({
    call() {
      storage.put("key", "value");
      const send = (to: "queue" | "history") => call(process, to, async () => (leftMs[to] = clock.nowMs));
      return Promise.all([send("queue"), send("history"), storage.sync().then(() => (leftMs.sync = clock.nowMs))]);
    },
  }));
  await timed(writer.call());
  expect(leftMs).toEqual({ queue: 0, history: 15, sync: 15 });
});

test("an object forgets its memory after ten idle seconds, but not its storage, and a timer keeps it awake", async () => {
  const { call, timed, passUntil, lives, target } = counter({ callTime: "0s", newObjectTime: "0s" });
  await timed(call("write"));
  await passUntil(10_000);
  await timed(call());
  await passUntil(20_001);
  await timed(call("linger"));
  await passUntil(90_000);
  await timed(call());
  expect([lives, target.store.get("key")]).toEqual([[0, 20_001], "value"]);
});

test("an object is billed once for calls that overlap, for its timers and commits, and not while idle", async () => {
  const { call, timed, meter, clock, passUntil } = counter();
  await timed(Promise.all([call("wait"), call("wait")]));
  await passUntil(100_000);
  expect(meter.read()).toMatchObject({ objectSeconds: 5, requests: 2 });
  await timed(call("write"));
  expect(meter.read()).toMatchObject({ objectSeconds: 5.015, rowsWritten: 1, bytesWritten: 8, rowsRead: 3 });
  await timed(call("linger"));
  await passUntil(clock.nowMs + 100_000);
  expect(meter.read().objectSeconds).toBe(65.015);
});

async function alarmDelaysMs(options: PlatformOptions) {
  const { clock, object, passUntil } = barePlatform(options);
  const delaysMs: number[] = [];
  let dueMs = 0;
  void object((storage) => ({
    call: async () => storage.setAlarm((dueMs = clock.nowMs + 1_000)),
    async alarm() {
      if (delaysMs.push(clock.nowMs - dueMs) < 200) storage.setAlarm((dueMs = clock.nowMs + 1_000));
    },
  })).call();
  await passUntil(86_400_000);
  return delaysMs;
}

test("alarms are late, a share of them by up to a minute, and the seed says which", async () => {
  expect(new Set(await alarmDelaysMs({}))).toEqual(new Set([30]));
  const delaysMs = await alarmDelaysMs({ lateAlarms: 0.1 });
  const late = delaysMs.filter((delayMs) => delayMs > 30);
  expect(late.length / 200).toBeCloseTo(0.1, 1);
  expect(Math.max(...late)).toBeLessThanOrEqual(60_030);
  expect(await alarmDelaysMs({ lateAlarms: 0.1 })).toEqual(delaysMs);
  expect(await alarmDelaysMs({ lateAlarms: 0.1, seed: 2 })).not.toEqual(delaysMs);
});
