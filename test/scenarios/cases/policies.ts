import { classifierPolicy, httpPolicy } from "bide";
import { type Scenarios, VARS } from "../scenario.ts";
import { BusyError, busy, down, tooManyRequests } from "../service.ts";
import { endOf } from "./steps.ts";

export const policies: Scenarios = {
  "a reschedule costs no try and fires no onRetry"(stage) {
    const warehouse = stage.service(({ rescheduleCount }) => (rescheduleCount === 2 ? "rows" : busy()));
    const callbacks = stage.service();
    const flow = stage.dag();
    flow.task("call", {
      retryPolicy: { on: BusyError, action: "reschedule", delay: "100ms", maxReschedules: 5, reason: "Busy" },
      onRetry: () => callbacks.call({ item: "retry" }),
      onSuccess: () => callbacks.call({ item: "success" }),
      run: warehouse.call,
    });
    return async ({ bide, expect, until }) => {
      const run = await bide.trigger(flow);
      expect(await endOf(run)).toBe("success");
      expect(await run.task("call")).toMatchObject({ tryNumber: 1, rescheduleCount: 2, output: "rows" });
      expect(await run.reschedules("call")).toMatchObject(
        [1, 2].map((count) => ({ tryNumber: 1, source: "policy", count, reason: "Busy" })),
      );
      expect(new Set(warehouse.calls.map((call) => call.idempotencyKey)).size).toBe(1);
      await until(() => callbacks.calls, [{ item: "success" }]);
    };
  },

  "maxReschedules holds for each try, and then the task's retries take over"(stage) {
    const warehouse = stage.service(busy);
    const flow = stage.dag({ defaults: { retries: 1, retryDelay: "100ms" } });
    flow.task("call", {
      retryPolicy: async () => ({ action: "reschedule", maxReschedules: 2, reason: "cluster full" }),
      run: warehouse.call,
    });
    return async ({ bide, expect }) => {
      const run = await bide.trigger(flow);
      expect(await endOf(run)).toBe("failed");
      expect(warehouse.calls.map((call) => `${call.tryNumber}.${call.rescheduleCount}`).join(" ")).toBe(
        "1.0 1.1 1.2 2.0 2.1 2.2",
      );
      expect((await run.task("call")).retryReason).toBe("Reschedule limit reached (maxReschedules=2): cluster full");
    };
  },

  "rescheduleTimeout cuts a longer delay short"(stage) {
    const warehouse = stage.service(busy);
    const flow = stage.dag();
    flow.task("call", {
      retryPolicy: { action: "reschedule", delay: "1h", rescheduleTimeout: "300ms" },
      run: warehouse.call,
    });
    return async ({ bide, expect }) => {
      const run = await bide.trigger(flow);
      expect(await endOf(run)).toBe("failed");
      expect(warehouse.calls).toHaveLength(2);
      expect((await run.task("call")).retryReason).toContain("Reschedule limit reached (rescheduleTimeout=300ms)");
    };
  },

  "fail uses no retry, and retry adds none"(stage) {
    const flow = stage.dag();
    flow.task("fail", { retries: 5, retryPolicy: { action: "fail" }, run: down });
    flow.task("retry", { retries: 1, retryDelay: "1h", retryPolicy: { action: "retry", delay: "50ms" }, run: down });
    return async ({ bide, expect }) => {
      const run = await bide.trigger(flow);
      expect(await endOf(run)).toBe("failed");
      expect(await run.tasks()).toMatchObject([{ tryNumber: 1 }, { tryNumber: 2 }]);
    };
  },

  "a deadline ends a task that has retries left"(stage) {
    const flow = stage.dag();
    flow.task("call", { retries: 5, retryDelay: "1h", deadline: "500ms", run: down });
    return async ({ bide, expect }) => {
      const run = await bide.trigger(flow);
      expect(await endOf(run)).toBe("failed");
      expect(JSON.stringify(await run.task("call"))).toMatch(/deadline/i);
    };
  },

  "a classifier sees the masked error, and its category keeps its bound"(stage) {
    const model = stage.service(() => "Capacity.");
    const flow = stage.dag();
    flow.task("call", {
      retryPolicy: classifierPolicy({
        classify: async ({ error }) => String(await model.call({ item: error.message })),
        categories: { capacity: { action: "reschedule", delay: "50ms", maxReschedules: 1 } },
      }),
      run: () => Promise.reject(new Error(`No room for ${VARS.PARTNER_KEY}`)),
    });
    return async ({ bide, expect }) => {
      const run = await bide.trigger(flow);
      expect(await endOf(run)).toBe("failed");
      expect(model.calls).toMatchObject([{ item: "No room for ***" }, { item: "No room for ***" }]);
    };
  },

  "Retry-After is followed, junk in it is not, and it never passes the bound"(stage) {
    const inSeconds = (seconds: number, fromMs: number) => new Date(fromMs + seconds * 1000).toUTCString();
    const headers = (nowMs: number) => [
      "120",
      inSeconds(120, nowMs),
      "-3",
      "soon",
      inSeconds(-60, nowMs),
      inSeconds(365 * 86_400, nowMs),
    ];
    const api = stage.service(({ item, atMs, rescheduleCount }) =>
      rescheduleCount === 0 ? tooManyRequests(headers(atMs)[item as number] ?? "") : "done",
    );
    const flow = stage.dag();
    flow.task("call", {
      each: flow.task("cases", { run: () => [0, 1, 2, 3, 4, 5] }),
      retryDelay: "10m",
      retryPolicy: httpPolicy({ rescheduleTimeout: "1h" }),
      run: api.call,
    });
    return async ({ bide, expect, until }) => {
      const run = await bide.trigger(flow);
      await until(async () => (await run.task("call")).itemCounts, { up_for_reschedule: 5, success: 1 });
      const waits: { seconds: number; wakeMs: number }[] = [];
      for (const item of [0, 1, 2, 3, 4, 5]) {
        const [first] = await run.reschedules("call", item);
        const [wakeMs, fromMs] = [Date.parse(first?.wakeAt ?? ""), Date.parse(first?.rescheduledAt ?? "")];
        waits.push({ seconds: (wakeMs - fromMs) / 1000, wakeMs });
      }
      expect([0, 2, 3, 4, 5].map((item) => waits[item]?.seconds)).toEqual([120, 600, 600, 1, 3600]);
      const askedMs = Date.parse(inSeconds(120, api.calls.find(({ item }) => item === 1)?.atMs ?? 0));
      expect(waits[1]?.wakeMs).toBeGreaterThanOrEqual(askedMs);
      expect(waits[1]?.seconds).toBeLessThanOrEqual(120);
    };
  },

  "a sensor pokes until there is a value, which is its output"(stage) {
    const bucket = stage.service(() => bucket.calls.length === 3 && "file.csv");
    const flow = stage.dag();
    const file = flow.sensor("file", { interval: "100ms", timeout: "1h", poke: bucket.call });
    flow.task("import", { after: [file], run: ({ inputs }) => inputs.file });
    return async ({ bide, expect }) => {
      const run = await bide.trigger(flow);
      expect(await endOf(run)).toBe("success");
      expect(await run.tasks()).toMatchObject([{ tryNumber: 1, rescheduleCount: 0 }, { output: "file.csv" }]);
      expect(await run.reschedules("file")).toMatchObject([{ source: "sensor" }, { source: "sensor" }]);
    };
  },

  "a sensor's timeout spans its retries and is not retried"(stage) {
    const bucket = stage.service(({ tryNumber }) => tryNumber === 1 && down());
    const flow = stage.dag();
    flow.sensor("file", { interval: "200ms", timeout: "1200ms", retries: 2, retryDelay: "200ms", poke: bucket.call });
    flow.sensor("optional", { interval: "1h", timeout: "200ms", softFail: true, poke: () => false });
    return async ({ bide, expect }) => {
      const run = await bide.trigger(flow);
      const { startedAt, endedAt } = await run.finish();
      expect(await run.states()).toEqual({ file: "failed", optional: "skipped" });
      expect(Date.parse(endedAt ?? "") - Date.parse(startedAt ?? "")).toBeGreaterThanOrEqual(1200);
      const { tryNumber, error } = await run.task("file");
      expect(tryNumber).toBeLessThan(3);
      expect(error?.message).toMatch(/timeout|timed out/i);
    };
  },

  "every unfinished task says what it waits for, and until when"(stage) {
    const slow = stage.service().hold();
    const flow = stage.dag();
    const execution = flow.task("execution", { run: slow.call });
    flow.task("upstream", { after: [execution], run: () => 1 });
    flow.task("retry", { retries: 1, retryDelay: "1h", run: down });
    flow.task("reschedule", { retryPolicy: { action: "reschedule", delay: "1h", maxReschedules: 1 }, run: busy });
    flow.sensor("sensor", { interval: "1h", timeout: "1d", poke: () => false });
    flow.sleep("sleep", { duration: "1h" });
    flow.waitForEvent("event", { timeout: "1h" });
    return async ({ bide, expect, until }) => {
      const run = await bide.trigger(flow);
      const timed = ["retry", "reschedule", "sensor", "sleep", "event"];
      await until(
        () => run.tasks(),
        ["execution", "upstream", ...timed].map((kind) => ({ taskId: kind, waitingOn: { kind } })),
      );
      const inAnHourMs = Date.parse((await run.get()).createdAt) + 3_600_000;
      for (const taskId of timed) {
        const untilMs = Date.parse((await run.task(taskId)).waitingOn?.until ?? "");
        expect(untilMs, taskId).toBeGreaterThanOrEqual(inAnHourMs);
        expect(untilMs, taskId).toBeLessThanOrEqual(+bide.now + 3_600_000);
      }
    };
  },
};
