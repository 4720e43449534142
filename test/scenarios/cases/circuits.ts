import { z } from "zod";
import type { Scenarios } from "../scenario.ts";
import { down } from "../service.ts";
import { endOf, endsOf, range, runToEnd, triggerEach, waitsOn } from "./steps.ts";

export const circuits: Scenarios = {
  "an open circuit skips, and replay runs what it skipped exactly once"(stage) {
    const [partner, ledger] = [stage.service(down), stage.service()];
    const flow = stage.dag();
    const call = flow.task("call", { circuitBreaker: { maxFailures: 2 }, run: partner.call });
    flow.task("book", { after: [call], run: ledger.call });
    return async ({ bide, expect }) => {
      const circuit = bide.circuit(flow, "call");
      expect(await endsOf(await triggerEach(bide, flow, ["a", "b"]))).toEqual(["failed", "failed"]);
      expect(await circuit.get()).toMatchObject({ state: "open", failureCount: 2, resetAfter: null });

      const skipped = await triggerEach(bide, flow, ["c", "d"]);
      expect(await endsOf(skipped)).toEqual(["degraded", "degraded"]);
      expect(await bide.run(flow, "c").tasks()).toMatchObject([
        { state: "skipped", note: expect.stringMatching(/^Circuit open: /) },
        { state: "skipped" },
      ]);
      await expect(circuit.replay()).rejects.toThrow(/open/);

      partner.answer = () => "up";
      expect(await circuit.reset()).toMatchObject({ state: "closed", failureCount: 0 });
      expect((await circuit.replay()).instances).toBe(2);
      expect((await circuit.replay()).instances).toBe(0);
      expect(await endsOf(skipped)).toEqual(["success", "success"]);
      expect(partner.runIds.join("")).toMatch(/^(ab|ba)(cd|dc)$/);
      expect(ledger.runIds.join("")).toMatch(/^(cd|dc)$/);
      expect(await circuit.history()).toMatchObject([{ event: "opened" }, { event: "reset" }]);
    };
  },

  "whenOpen fail lets a fallback follow, and countRetries counts each try"(stage) {
    const partner = stage.service(down);
    const flow = stage.dag();
    const call = flow.task("call", {
      retries: 5,
      retryDelay: "50ms",
      circuitBreaker: { maxFailures: 2, countRetries: true, whenOpen: "fail" },
      run: partner.call,
    });
    flow.task("fallback", { after: [call], triggerRule: "one_failed", run: () => "cached" });
    return async ({ bide, expect }) => {
      const run = await bide.trigger(flow);
      expect(await endOf(run)).toBe("degraded");
      expect(await run.states()).toEqual({ call: "failed", fallback: "success" });
      expect(partner.calls).toHaveLength(2);
    };
  },

  "opened by hand, it parks every instance at no cost, and a reset releases them at a measured pace"(stage) {
    const partner = stage.service();
    const flow = stage.dag();
    flow.task("call", {
      each: flow.task("list", { run: () => range(30) }),
      circuitBreaker: { maxFailures: 1, whenOpen: "wait" },
      run: partner.call,
    });
    return async ({ bide, expect, until }) => {
      const circuit = bide.circuit(flow, "call");
      await circuit.open({ reason: "Maintenance" });
      const run = await bide.trigger(flow);
      await until(async () => (await run.task("call")).itemCounts, { waiting: 30 });
      expect((await run.task("call", 0)).waitingOn).toMatchObject({
        kind: "circuit",
        reason: expect.stringContaining("Maintenance"),
      });
      expect(await circuit.get()).toMatchObject({ state: "open", waiting: 30 });
      expect(partner.calls).toEqual([]);

      const resetMs = +bide.now;
      await circuit.reset();
      expect(await endOf(run)).toBe("success");
      expect(partner.calls).toMatchObject(range(30).map(() => ({ tryNumber: 1 })));
      expect(partner.calls.at(-1)?.atMs).toBeGreaterThanOrEqual(resetMs + 500);
      expect(await run.reschedules("call", 0)).toMatchObject([{ source: "circuit" }]);
    };
  },

  "a waiter fails after maxWait"(stage) {
    const partner = stage.service();
    const flow = stage.dag();
    flow.task("call", { circuitBreaker: { maxFailures: 1, whenOpen: "wait", maxWait: "300ms" }, run: partner.call });
    return async ({ bide, expect }) => {
      await bide.circuit(flow, "call").open();
      expect(await runToEnd(bide, flow)).toBe("failed");
      expect(partner.calls).toEqual([]);
    };
  },

  "six fail together, ten arrive as the cooldown ends, and there is one probe"(stage) {
    const partner = stage.service(down).hold();
    const flow = stage.dag({ params: z.object({ items: z.number() }) });
    flow.task("call", {
      each: flow.task("list", { run: ({ params }) => range(params.items) }),
      circuitBreaker: { maxFailures: 5, resetDelay: "500ms" },
      run: partner.call,
    });
    return async ({ bide, expect, until }) => {
      const circuit = bide.circuit(flow, "call");
      const six = await bide.trigger(flow, { params: { items: 6 } });
      await until(() => partner.held.length, 6);
      for (const call of partner.held.slice(0, 5)) call.release();
      await until(async () => (await circuit.get()).state, "half_open");
      const { openedAt, resetAfter } = await circuit.get();
      partner.held[0]?.release();
      expect(await endOf(six)).toBe("failed");
      expect(await circuit.get()).toMatchObject({ state: "half_open", openedAt, resetAfter });

      partner.answer = () => "up";
      const ten = await bide.trigger(flow, { params: { items: 10 } });
      await until(async () => (await ten.task("call")).itemCounts, { waiting: 9, running: 1 });
      await until(() => partner.calls.length, 7);
      partner.releaseAll();
      expect(await endOf(ten)).toBe("success");
      expect(await circuit.history()).toMatchObject([{ event: "opened" }, { event: "closed" }]);
    };
  },

  "a failed probe opens it again, and the oldest waiter probes first"(stage) {
    const partner = stage.service(({ runId }) => (runId === "oldest" ? down() : "up"));
    const flow = stage.dag();
    flow.task("call", { circuitBreaker: { maxFailures: 1, resetDelay: "300ms", whenOpen: "wait" }, run: partner.call });
    return async ({ bide, expect, until }) => {
      const circuit = bide.circuit(flow, "call");
      await circuit.open();
      const runs = [];
      for (const runId of ["oldest", "middle", "newest"]) {
        const run = await bide.trigger(flow, { runId });
        await until(() => waitsOn(run, "call"), "circuit");
        runs.push(run);
      }
      await circuit.open({ duration: "200ms" });
      expect(await endsOf(runs)).toEqual(["failed", "success", "success"]);
      expect(partner.runIds).toEqual(["oldest", "middle", "newest"]);
      expect((await circuit.history()).slice(-2)).toMatchObject([{ event: "reopened" }, { event: "closed" }]);
    };
  },

  "a string key shares one circuit between DAGs"(stage) {
    const partner = stage.service(down);
    const circuitBreaker = { maxFailures: 2, key: stage.name() };
    const [orders, refunds] = [stage.dag(), stage.dag()];
    for (const flow of [orders, refunds]) flow.task("call", { circuitBreaker, run: partner.call });
    return async ({ bide, expect }) => {
      expect([await runToEnd(bide, orders), await runToEnd(bide, refunds)]).toEqual(["failed", "failed"]);
      expect((await bide.circuit(orders, "call").get()).state).toBe("open");
      expect([await runToEnd(bide, orders), await runToEnd(bide, refunds)]).toEqual(["degraded", "degraded"]);
      await bide.circuit(refunds, "call").reset();
      partner.answer = () => "up";
      expect((await bide.circuit(orders, "call").replay()).instances).toBe(2);
    };
  },

  "a function key gives each tenant its own circuit"(stage) {
    const partner = stage.service(({ item }) => (item === "acme" ? down() : "up"));
    const flow = stage.dag();
    flow.task("call", {
      each: flow.task("tenants", { run: () => ["acme", "globex"] }),
      circuitBreaker: { maxFailures: 1, key: ({ item }) => item },
      run: partner.call,
    });
    return async ({ bide, expect }) => {
      expect(await runToEnd(bide, flow)).toBe("failed");
      const next = await bide.trigger(flow);
      expect(await endOf(next)).toBe("degraded");
      expect(await next.task("call")).toMatchObject({ state: "skipped", itemCounts: { skipped: 1, success: 1 } });
      expect((await bide.circuit(flow, "call", "acme").get()).state).toBe("open");
      expect((await bide.circuit(flow, "call", "globex").get()).state).toBe("closed");
    };
  },

  "maxConsecutiveFailedRuns pauses the DAG and says why"(stage) {
    const partner = stage.service(down);
    const flow = stage.dag({ maxConsecutiveFailedRuns: 2 });
    flow.task("call", { run: partner.call });
    return async ({ bide, expect }) => {
      await runToEnd(bide, flow);
      expect((await bide.status(flow)).paused).toBe(false);
      await runToEnd(bide, flow);
      expect(await bide.status(flow)).toMatchObject({ paused: true, pausedReason: expect.stringContaining("2") });
      const next = await bide.trigger(flow);
      expect(await next.get()).toMatchObject({ state: "queued", waitingOn: { kind: "paused" } });
      partner.answer = () => "up";
      await bide.unpause(flow);
      expect(await endOf(next)).toBe("success");
    };
  },
};
