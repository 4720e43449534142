import type { Scenarios } from "../scenario.ts";
import { down } from "../service.ts";
import { endOf } from "./steps.ts";

export const repair: Scenarios = {
  "a cancel aborts the signal of a running task, and ignores its result"(stage) {
    const started = stage.service();
    const aborted: string[] = [];
    const [flow, witness] = [stage.dag(), stage.dag()];
    const work = flow.task("work", {
      run: (context) =>
        new Promise((resolve, reject) => {
          context.signal.addEventListener("abort", () => resolve(aborted.push(context.runId)));
          started.call(context).catch(reject);
        }),
    });
    flow.task("next", { after: [work], run: () => 1 });
    // A cancelled task cannot count on reaching the outside, so another in the same isolate looks.
    witness.sensor("seen", { interval: "1s", timeout: "1m", poke: () => aborted[0] });
    return async ({ bide, expect, until }) => {
      const run = await bide.trigger(flow, { runId: "doomed" });
      await until(() => started.calls.length, 1);
      expect((await run.cancel()).run.state).toBe("cancelled");
      const look = await bide.trigger(witness);
      await look.finish();
      expect((await look.task("seen")).output).toBe("doomed");
      expect(await run.states()).toEqual({ work: "cancelled", next: "cancelled" });
    };
  },

  "a run's timeout fails it and cancels its tasks"(stage) {
    const flow = stage.dag({ timeout: "300ms" });
    flow.task("next", { after: [flow.sleep("nap", { duration: "1h" })], run: () => 1 });
    return async ({ bide, expect }) => {
      const run = await bide.trigger(flow);
      expect(await run.finish()).toMatchObject({ state: "failed", note: expect.stringContaining("300ms") });
      expect(await run.states()).toEqual({ nap: "cancelled", next: "cancelled" });
    };
  },

  "after a clear, downstream does not see the old output"(stage) {
    const [source, reader] = [stage.service(() => 6), stage.service()];
    const flow = stage.dag();
    flow.task("b", { after: [flow.task("a", { run: source.call })], triggerRule: "all_done", run: reader.call });
    return async ({ bide, expect }) => {
      const run = await bide.trigger(flow);
      await run.finish();
      source.answer = down;
      const both = { taskIds: ["a"], downstream: true };
      expect((await run.clear({ ...both, dryRun: true })).changed).toMatchObject([{ taskId: "a" }, { taskId: "b" }]);
      expect(await run.states()).toEqual({ a: "success", b: "success" });
      await run.clear(both);
      expect(await endOf(run)).toBe("degraded");
      expect(reader.calls.map(({ inputs }) => inputs)).toEqual([{ a: 6 }, {}]);
      expect((await run.task("a")).output).toBeNull();
    };
  },

  "a failed task cleared alone gets fresh retries, unblocks what follows and keeps its past"(stage) {
    const source = stage.service(({ tryNumber }) => (tryNumber === 4 ? 6 : down()));
    const flow = stage.dag();
    const a = flow.task("a", {
      retries: 1,
      retryDelay: "50ms",
      run(context) {
        context.log(`try ${context.tryNumber}`);
        return source.call(context);
      },
    });
    flow.task("b", { after: [a], run: ({ inputs }) => inputs.a });
    return async ({ bide, expect }) => {
      const run = await bide.trigger(flow);
      expect(await endOf(run)).toBe("failed");
      await run.clear({ taskIds: ["a"] });
      expect(await endOf(run)).toBe("success");
      expect((await run.task("b")).output).toBe(6);
      expect((await run.tries("a")).map(({ state }) => state)).toEqual(["failed", "failed", "failed", "success"]);
      const lines = (await run.logs("a")).filter(({ level }) => level === "info");
      expect(lines).toMatchObject([1, 2, 3, 4].map((tryNumber) => ({ tryNumber, message: `try ${tryNumber}` })));
      expect(new Set(source.calls.map((call) => call.idempotencyKey)).size).toBe(1);
    };
  },

  "a result from before a clear is ignored"(stage) {
    const source = stage.service(({ tryNumber }) => `try ${tryNumber}`).hold();
    const flow = stage.dag();
    flow.task("a", { run: source.call });
    return async ({ bide, expect, until }) => {
      const run = await bide.trigger(flow);
      await until(() => source.held.length, 1);
      await run.clear();
      await until(() => source.held.length, 2);
      source.releaseAll();
      expect(await endOf(run)).toBe("success");
      expect((await run.task("a")).output).toBe("try 2");
    };
  },

  "marking a failed task as a success lets the run go on"(stage) {
    const flow = stage.dag();
    flow.task("b", { after: [flow.task("a", { run: down })], run: () => 1 });
    return async ({ bide, expect }) => {
      const run = await bide.trigger(flow);
      expect(await endOf(run)).toBe("failed");
      await run.mark("a", "success");
      expect(await endOf(run)).toBe("success");
      expect(await run.states()).toEqual({ a: "success", b: "success" });
    };
  },

  "only a finished run can be deleted, and its id then starts afresh"(stage) {
    const flow = stage.dag();
    flow.waitForEvent("go", { timeout: "1d" });
    return async ({ bide, expect }) => {
      const run = await bide.trigger(flow, { runId: "again" });
      await expect(run.delete()).rejects.toThrow(/cancel/i);
      await run.sendEvent("go", 1);
      await run.finish();
      await run.delete();
      await expect(run.get()).rejects.toThrow(/again/);
      expect(await bide.runs(flow)).toEqual([]);
      await bide.trigger(flow, { runId: "again" });
      expect(await run.states()).toEqual({ go: "waiting" });
    };
  },
};
