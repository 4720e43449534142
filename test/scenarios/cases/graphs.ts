import { SkipError } from "bide";
import { z } from "zod";
import type { Scenarios } from "../scenario.ts";
import { down } from "../service.ts";
import { endOf } from "./steps.ts";

export const graphs: Scenarios = {
  "a join runs once whichever branch is taken, and is skipped when neither is"(stage) {
    const join = stage.service();
    const flow = stage.dag({ params: z.object({ take: z.string() }) });
    const a = flow.task("a", { when: ({ params }) => params.take === "a", run: () => "from a" });
    const b = flow.task("b", { when: async ({ params }) => params.take === "b", run: () => "from b" });
    flow.task("join", { after: [a, b], triggerRule: "none_failed_min_one_success", run: join.call });
    return async ({ bide, expect }) => {
      const states = [];
      for (const take of ["a", "b", "neither"]) {
        const run = await bide.trigger(flow, { params: { take } });
        expect(await endOf(run)).toBe("success");
        states.push(await run.states());
      }
      expect(states).toEqual([
        { a: "success", b: "skipped", join: "success" },
        { a: "skipped", b: "success", join: "success" },
        { a: "skipped", b: "skipped", join: "skipped" },
      ]);
      expect(join.calls.map(({ inputs }) => inputs)).toEqual([{ a: "from a" }, { b: "from b" }]);
    };
  },

  "each item has its own tries and logs, and downstream gets the outputs in order"(stage) {
    const flow = stage.dag({ params: z.object({ list: z.array(z.number()) }) });
    const double = flow.task("double", {
      each: flow.task("list", { run: ({ params }) => params.list }),
      retries: 1,
      retryDelay: "100ms",
      run({ item, index, tryNumber, log }) {
        log(`item ${index}`);
        if (item === 2) throw new SkipError("Not this one");
        return item === 1 && tryNumber === 1 ? down() : item * 2;
      },
    });
    flow.task("collect", { after: [double], run: ({ inputs }) => inputs.double });
    return async ({ bide, expect }) => {
      const run = await bide.trigger(flow, { params: { list: [1, 2, 3] } });
      expect(await endOf(run)).toBe("success");
      expect((await run.task("collect")).output).toEqual([2, null, 6]);
      expect(await run.tries("double", 0)).toMatchObject([{ state: "failed" }, { state: "success" }]);
      expect(await run.logs("double", 2)).toMatchObject([{ message: "item 2", tryNumber: 1 }]);

      const empty = await bide.trigger(flow, { params: { list: [] } });
      expect(await endOf(empty)).toBe("success");
      expect((await empty.task("collect")).output).toEqual([]);
    };
  },

  "a sleep holds back what follows it"(stage) {
    const next = stage.service();
    const flow = stage.dag();
    flow.task("next", { after: [flow.sleep("nap", { duration: "700ms" })], run: next.call });
    return async ({ bide, expect }) => {
      const { state, createdAt } = await (await bide.trigger(flow)).finish();
      expect(state).toBe("success");
      expect(next.calls[0]?.atMs).toBeGreaterThanOrEqual(Date.parse(createdAt) + 700);
    };
  },

  "an event is checked, kept when it comes early, and its sender recorded"(stage) {
    const slow = stage.service().hold();
    const flow = stage.dag();
    const approval = flow.waitForEvent("approval", {
      after: [flow.task("ask", { run: slow.call })],
      schema: z.object({ approved: z.boolean() }),
      timeout: "1d",
    });
    flow.task("act", { after: [approval], run: ({ inputs }) => inputs.approval.approved });
    flow.waitForEvent("optional", { timeout: "200ms", softFail: true });
    return async ({ bide, expect }) => {
      const run = await bide.trigger(flow);
      await expect(run.sendEvent("approval", { approved: "yes" })).rejects.toThrow(/approved/);
      expect(await run.sendEvent("approval", { approved: true })).toEqual({ created: true });
      expect((await run.task("approval")).state).toBe("pending");
      slow.releaseAll();
      expect(await endOf(run)).toBe("success");
      expect((await run.task("approval")).sentBy).toEqual(expect.any(String));
      expect((await run.task("act")).output).toBe(true);
      expect((await run.task("optional")).state).toBe("skipped");
    };
  },

  "a minted URL is good for one event of one run"(stage) {
    const flow = stage.dag();
    const start = flow.task("start", { run: ({ eventUrl }) => eventUrl("rendered") });
    flow.waitForEvent("rendered", { after: [start], timeout: "1d" });
    return async ({ bide, expect, until }) => {
      const run = await bide.trigger(flow, { runId: "mine" });
      const other = await bide.trigger(flow, { runId: "other" });
      await until(() => run.states(), { start: "success" });
      const url = String((await run.task("start")).output);
      await expect(bide.postEvent(url.replace("/mine/", "/other/"), "video")).rejects.toThrow(/key|URL/);
      expect(await bide.postEvent(url, "video")).toEqual({ created: true });
      expect(await bide.postEvent(url, "video")).toEqual({ created: false });
      await expect(bide.postEvent(url, "another")).rejects.toThrow(/already/);
      expect(await endOf(run)).toBe("success");
      expect((await run.task("rendered")).output).toBe("video");
      expect((await other.get()).state).toBe("running");
    };
  },

  "an output that is too large or not JSON fails its task and names the cause"(stage) {
    const flow = stage.dag();
    flow.task("large", { run: () => "x".repeat(1_100_000) });
    flow.task("map", { run: () => ({ rows: [{ seen: new Map() }] }) });
    const date = flow.task("date", { run: () => new Date(0) });
    flow.task("reader", { after: [date], run: ({ inputs }) => typeof inputs.date });
    return async ({ bide, expect }) => {
      const run = await bide.trigger(flow);
      expect(await endOf(run)).toBe("failed");
      expect((await run.task("large")).error?.message).toMatch(/limit/);
      expect((await run.task("map")).error?.message).toMatch(/rows\[0\]\.seen/);
      expect((await run.task("reader")).output).toBe("string");
    };
  },
};
