import { httpPolicy } from "bide";
import type { Run, Scenarios, Script, Stage, World } from "../scenario.ts";
import { type Service, BusyError, busy, tooManyRequests } from "../service.ts";
import { endOf, endsOf, range, triggerEach, waitsOn } from "./steps.ts";

/** A pool of one and two runs. The first holds the slot until `loseSlot` has had its way. */
function slotComesBack(
  stage: Stage,
  loseSlot: (first: Run, api: Service, world: World) => unknown,
  firstEnds: string,
): Script {
  const pool = stage.pool({ slots: 1 });
  const api = stage.service().hold(({ runId }) => runId === "first");
  const flow = stage.dag();
  flow.task("call", {
    pool,
    retryPolicy: { on: BusyError, action: "reschedule", delay: "1h", maxReschedules: 1 },
    run: api.call,
  });
  return async (world) => {
    const { bide, expect, until } = world;
    const first = await bide.trigger(flow, { runId: "first" });
    await until(() => api.held.length, 1);
    const second = await bide.trigger(flow, { runId: "second" });
    await until(() => waitsOn(second, "call"), "pool");
    expect(await bide.pool(pool).get()).toMatchObject({ used: 1, waiting: 1, holders: [{ runId: "first" }] });
    expect(api.runIds).not.toContain("second");

    api.hold(() => false);
    await loseSlot(first, api, world);
    expect(await endOf(second)).toBe("success");
    await until(() => first.task("call"), { state: firstEnds });
    await until(() => bide.pool(pool).get(), { used: 0, waiting: 0 });
  };
}

export const pools: Scenarios = {
  "a slot comes back after a crash"(stage) {
    stage.alone({ leaseTimeout: "6s" });
    return slotComesBack(stage, (_first, _api, { crash }) => crash(), "success");
  },

  "a slot comes back after a cancel": (stage) => slotComesBack(stage, (first) => first.cancel(), "cancelled"),

  "a slot comes back after a clear": (stage) => slotComesBack(stage, (first) => first.clear(), "success"),

  "a slot comes back after a reschedule": (stage) =>
    slotComesBack(
      stage,
      (_first, api) => {
        api.answer = ({ runId }) => (runId === "first" ? busy() : "done");
        api.releaseAll();
      },
      "up_for_reschedule",
    ),

  "a slot comes back after a timeout"(stage) {
    const pool = stage.pool({ slots: 1 });
    const [hanging, patient] = [stage.dag(), stage.dag()];
    hanging.task("call", { pool, priority: 1, timeout: "300ms", run: () => new Promise(() => {}) });
    patient.task("call", { pool, run: () => "done" });
    return async ({ bide, expect, until }) => {
      await bide.pool(pool).resize(0);
      const [first, second] = [await bide.trigger(hanging), await bide.trigger(patient)];
      await until(() => bide.pool(pool).get(), { waiting: 2 });
      await bide.pool(pool).resize(null);
      expect(await endsOf([first, second])).toEqual(["failed", "success"]);
      expect((await first.task("call")).error?.name).toMatch(/Timeout/);
      await until(() => bide.pool(pool).get(), { used: 0, waiting: 0 });
    };
  },

  "concurrency caps a task over all its runs"(stage) {
    const api = stage.service().hold();
    const flow = stage.dag();
    flow.task("call", { concurrency: 2, run: api.call });
    return async ({ bide, expect, until }) => {
      const runs = await triggerEach(bide, flow, ["a", "b", "c", "d"]);
      await until(() => api.held.length, 2);
      expect(await waitsOn(bide.run(flow, "d"), "call")).toBe("concurrency");
      api.held[0]?.release();
      await until(() => api.runIds[2], "c");
      api.releaseAll();
      expect(await endsOf(runs)).toEqual(runs.map(() => "success"));
      expect(api.peak).toBe(2);
    };
  },

  "a pool is shared between DAGs, and a resize takes effect at once"(stage) {
    const pool = stage.pool({ slots: 2 });
    const api = stage.service().hold();
    const [orders, refunds] = [stage.dag(), stage.dag()];
    for (const flow of [orders, refunds]) {
      flow.task("call", { pool, each: flow.task("list", { run: () => range(3) }), run: api.call });
    }
    return async ({ bide, expect, until }) => {
      const runs = [await bide.trigger(orders), await bide.trigger(refunds)];
      await until(() => bide.pool(pool).get(), { used: 2, waiting: 4 });
      await until(() => api.held.length, 2);
      expect(await bide.pool(pool).resize(5)).toMatchObject({ slots: 5, definedSlots: 2 });
      await until(() => api.held.length, 5);
      expect(await bide.pool(pool).get()).toMatchObject({ used: 5, waiting: 1 });
      api.releaseAll();
      expect(await endsOf(runs)).toEqual(["success", "success"]);
    };
  },

  "higher priority goes first"(stage) {
    const pool = stage.pool({ slots: 1 });
    const api = stage.service();
    const flows = [0, 9, 5].map((priority) => {
      const flow = stage.dag();
      flow.task(`priority${priority}`, { pool, priority, run: api.call });
      return flow;
    });
    return async ({ bide, expect, until }) => {
      await bide.pool(pool).resize(0);
      const runs = [];
      for (const flow of flows) runs.push(await bide.trigger(flow));
      await until(() => bide.pool(pool).get(), { waiting: 3 });
      await bide.pool(pool).resize(null);
      await endsOf(runs);
      expect(api.calls.map(({ taskId }) => taskId)).toEqual(["priority9", "priority5", "priority0"]);
    };
  },

  "a rate limit spreads the starts"(stage) {
    const pool = stage.pool({ slots: 10, rateLimit: { limit: 2, per: "400ms" } });
    const api = stage.service();
    const flow = stage.dag();
    flow.task("call", { pool, each: flow.task("list", { run: () => range(6) }), run: api.call });
    return async ({ bide, expect }) => {
      const { state, createdAt } = await (await bide.trigger(flow)).finish();
      expect(state).toBe("success");
      expect(api.calls).toHaveLength(6);
      api.calls.forEach(({ atMs }, position) =>
        expect(atMs - Date.parse(createdAt)).toBeGreaterThanOrEqual(Math.floor(position / 2) * 400),
      );
    };
  },

  "one 429 holds back the whole pool"(stage) {
    const pool = stage.pool({ slots: 5 });
    const other = stage.service();
    const [limited, bystander] = [stage.dag(), stage.dag()];
    limited.task("call", {
      pool,
      retryPolicy: httpPolicy({ rescheduleTimeout: "2h", holdPool: true }),
      run: () => tooManyRequests("3600"),
    });
    bystander.task("call", { pool, run: other.call });
    return async ({ bide, expect, until }) => {
      const first = await bide.trigger(limited);
      await until(() => waitsOn(first, "call"), "reschedule");
      const { waitingOn } = await first.task("call");
      expect(await bide.pool(pool).get()).toMatchObject({ used: 0, heldUntil: waitingOn?.until });
      const second = await bide.trigger(bystander);
      await until(() => second.task("call"), {
        state: "waiting",
        waitingOn: { kind: "pool", until: waitingOn?.until },
      });
      expect(other.calls).toEqual([]);
    };
  },
};
