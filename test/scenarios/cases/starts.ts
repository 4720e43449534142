import { asset } from "bide";
import { z } from "zod";
import type { Scenarios } from "../scenario.ts";
import { down } from "../service.ts";
import { endOf, endsOf, runToEnd, triggerEach, waitsOn } from "./steps.ts";

const EVERY_SECOND = { schedule: { every: "1s" } } as const;
const FIVE_PAST_DAYS = { schedule: "@daily", startDate: "2024-03-01", endDate: "2024-03-05" } as const;
const day = (date: number) => `scheduled__2024-03-0${date}T00:00:00Z`;
const tickOf = (runId = "") => Date.parse(runId.replace("scheduled__", ""));

export const starts: Scenarios = {
  "without catchup, a pause leaves no backlog and its ticks are recorded"(stage) {
    const flow = stage.dag(EVERY_SECOND);
    flow.task("work", { run: () => 1 });
    return async ({ bide, expect, until }) => {
      await until(async () => (await bide.runs(flow)).length > 0, true);
      await bide.pause(flow);
      const pausedMs = +bide.now;
      await until(() => +bide.now > pausedMs + 4_000, true);
      const unpausedMs = +bide.now;
      await bide.unpause(flow);
      const ticks = async () => (await bide.runs(flow)).map(({ logicalDate }) => Date.parse(logicalDate));
      await until(async () => (await ticks()).some((tickMs) => tickMs >= unpausedMs), true);
      await bide.pause(flow);
      expect((await ticks()).filter((tickMs) => tickMs > pausedMs && tickMs < unpausedMs)).toEqual([]);
      const inPause = (await bide.skippedTicks(flow)).find(({ reason }) => /paused/i.test(reason));
      expect(inPause?.count).toBeGreaterThanOrEqual(4);
    };
  },

  "with catchup, the ticks of a pause run oldest first and within maxActiveRuns"(stage) {
    const worker = stage.service().hold();
    const flow = stage.dag({ ...EVERY_SECOND, catchup: true, maxActiveRuns: 1 });
    flow.task("work", { run: worker.call });
    return async ({ bide, expect, until }) => {
      await until(() => worker.held.length, 1);
      await bide.pause(flow);
      worker.held[0]?.release();
      const pausedMs = +bide.now;
      await until(() => +bide.now > pausedMs + 4_000, true);
      expect(worker.calls).toHaveLength(1);
      await bide.unpause(flow);
      for (let tick = 0; tick < 4; tick++) {
        await until(() => worker.held.length, 1);
        worker.held[0]?.release();
      }
      await bide.pause(flow);
      const ticks = worker.runIds.slice(0, 5).map(tickOf);
      expect(ticks.map((tickMs) => tickMs - (ticks[0] ?? 0))).toEqual([0, 1000, 2000, 3000, 4000]);
      expect(worker.peak).toBe(1);
    };
  },

  "overlap skip records the ticks that it drops"(stage) {
    const worker = stage.service().hold();
    const flow = stage.dag({ ...EVERY_SECOND, overlap: "skip" });
    flow.task("work", { run: worker.call });
    return async ({ bide, expect, until }) => {
      await until(async () => (await bide.skippedTicks(flow)).some(({ reason }) => /overlap/i.test(reason)), true);
      await bide.pause(flow);
      expect(await bide.runs(flow)).toMatchObject([{ state: "running", trigger: "schedule" }]);
    };
  },

  "overlap queue waits for the older run, and overlap cancel ends it"(stage) {
    const worker = stage.service().hold(({ runId }) => runId === "older");
    const [queueing, cancelling] = [stage.dag({ overlap: "queue" }), stage.dag({ overlap: "cancel" })];
    for (const flow of [queueing, cancelling]) flow.task("work", { run: worker.call });
    return async ({ bide, expect }) => {
      expect(await endsOf(await triggerEach(bide, cancelling, ["older", "newer"]))).toEqual(["cancelled", "success"]);
      const runs = await triggerEach(bide, queueing, ["older", "newer"]);
      expect(await runs[1]?.get()).toMatchObject({ state: "queued", waitingOn: { kind: "max_active_runs" } });
      worker.releaseAll();
      expect(await endsOf(runs)).toEqual(["success", "success"]);
    };
  },

  "dependsOnPast holds a catchup at a failed day until that is repaired"(stage) {
    const worker = stage.service(({ runId, tryNumber }) => (runId === day(2) && tryNumber === 1 ? down() : "done"));
    const flow = stage.dag({ ...FIVE_PAST_DAYS, catchup: true });
    flow.task("work", { dependsOnPast: true, run: worker.call });
    return async ({ bide, expect, until }) => {
      const states = ["success", "failed", "running", "running", "running"];
      await until(async () => (await bide.runs(flow)).map(({ state }) => state), states);
      expect(await waitsOn(bide.run(flow, day(3)), "work")).toBe("past");
      await bide.run(flow, day(2)).clear();
      const last = await bide.run(flow, day(5)).finish();
      expect(last.dataInterval).toEqual({ start: "2024-03-04T00:00:00.000Z", end: "2024-03-05T00:00:00.000Z" });
      expect(worker.runIds).toEqual([1, 2, 2, 3, 4, 5].map(day));
    };
  },

  "a backfill keeps to its cap, and a slow day does not hold up the next"(stage) {
    const worker = stage.service().hold();
    const flow = stage.dag(FIVE_PAST_DAYS);
    flow.task("work", { run: worker.call });
    return async ({ bide, expect, until }) => {
      const range = { from: "2024-03-01", to: "2024-03-03", maxActiveRuns: 2 };
      expect(await bide.backfill(flow, { ...range, dryRun: true })).toMatchObject({ state: "dry_run", total: 3 });
      expect(await bide.runs(flow)).toEqual([]);
      await bide.backfill(flow, range);
      await until(() => worker.held.length, 2);
      expect(await bide.runs(flow)).toHaveLength(2);
      worker.held.find(({ runId }) => runId === day(2))?.release();
      await until(() => worker.held, [{ runId: day(1) }, { runId: day(3) }]);
      worker.releaseAll();
      await until(() => bide.backfills(flow), [{ state: "finished", total: 3, succeeded: 3, active: 0 }]);
      expect(worker.peak).toBe(2);
    };
  },

  "a backfill can be paused and resumed, and another can reprocess what failed"(stage) {
    const worker = stage.service(({ runId, tryNumber }) => (runId === day(2) && tryNumber === 1 ? down() : 1)).hold();
    const flow = stage.dag(FIVE_PAST_DAYS);
    flow.task("work", { run: worker.call });
    return async ({ bide, expect, until }) => {
      const range = { from: "2024-03-01", to: "2024-03-03", maxActiveRuns: 1 };
      const backfillId = (await bide.backfill(flow, range)).backfillId ?? "";
      await bide.steerBackfill(flow, backfillId, "pause");
      worker.releaseAll();
      expect(await endOf(bide.run(flow, day(1)))).toBe("success");
      expect(await bide.runs(flow)).toHaveLength(1);
      await bide.steerBackfill(flow, backfillId, "resume");
      await until(() => bide.backfills(flow), [{ state: "finished", succeeded: 2, failed: 1 }]);
      await bide.backfill(flow, { ...range, reprocess: "failed" });
      await until(async () => (await bide.backfills(flow))[0], { state: "finished", succeeded: 1, skipped: 2 });
      expect(worker.runIds).toEqual([1, 2, 3, 2].map(day));
    };
  },

  "runs with one key go in order, and other keys pass them"(stage) {
    const worker = stage.service().hold(({ params }) => (params as { step: string }).step === "paid");
    const flow = stage.dag({
      params: z.object({ order: z.number(), step: z.string() }),
      webhook: { scheme: "custom", verify: () => true, key: ({ params }) => params.order },
    });
    flow.task("work", { run: worker.call });
    return async ({ bide, expect, until }) => {
      const deliver = async (order: number, step: string) =>
        bide.run(flow, (await bide.webhook(flow, { body: JSON.stringify({ order, step }) }))?.runId ?? "");
      const runs = [await deliver(1, "paid"), await deliver(1, "packed"), await deliver(1, "sent")];
      await until(() => worker.held.length, 1);
      expect(await endOf(await deliver(2, "other"))).toBe("success");
      expect(await runs[1]?.get()).toMatchObject({ state: "queued", key: "1", waitingOn: { kind: "key" } });
      worker.releaseAll();
      await endsOf(runs);
      expect(worker.calls).toMatchObject(["paid", "other", "packed", "sent"].map((step) => ({ params: { step } })));
    };
  },

  "a DAG on all of two assets waits for both, and loses no update"(stage) {
    const [orders, rates] = [asset(stage.name()), asset(stage.name())];
    const [ordersFlow, ratesFlow] = [stage.dag(), stage.dag()];
    ordersFlow.task("load", { updates: [orders], run: () => 1 });
    ratesFlow.task("load", { updates: [rates], run: () => 1 });
    const [onAll, onAny] = [stage.dag({ schedule: { all: [orders, rates] } }), stage.dag({ schedule: orders })];
    const [all, any] = [stage.service(), stage.service()];
    onAll.task("read", {
      run: ({ assets }) => all.call({ item: assets.map(({ count }) => count).toSorted((a, b) => a - b) }),
    });
    onAny.task("read", { run: ({ assets }) => any.call({ item: assets[0]?.count }) });
    return async ({ bide, expect, until }) => {
      await endsOf(await triggerEach(bide, ordersFlow, ["a", "b", "c"]));
      await until(() => any.calls.reduce((sum, { item }) => sum + Number(item), 0), 3);
      expect(await bide.runs(onAll)).toEqual([]);
      await runToEnd(bide, ratesFlow);
      await until(() => all.calls, [{ item: [1, 3] }]);
      expect(await bide.runs(onAll)).toMatchObject([{ trigger: "asset" }]);
    };
  },
};
