// A pool or a circuit that two DAGs share, while one of them is overloaded or down.
import { dag, type TaskDefaults } from "bide";
import { describe, expect, test } from "vitest";
import { Rig } from "../../../bench/growth/rig.ts";
import { SYSTEM_DAG } from "../../../src/engine/kernel/names.ts";
import { Reset } from "../../../src/testing/platform/process.ts";

/** The runs of "bulk" fetch for 2 s and then store for 20 ms. Those of "other" only store. */
function twoDags(guard: TaskDefaults, priority = 100) {
  const stored = { bulk: [] as number[], other: [] as number[] };
  const [bulk, other] = [dag("bulk"), dag("other")];
  const store = (who: number[], signal: AbortSignal) => {
    who.push(rig.elapsedMs);
    return rig.sleep("20ms", signal);
  };
  const fetched = bulk.task("fetch", { run: ({ signal }) => rig.sleep("2s", signal) });
  bulk.task("store", { ...guard, after: [fetched], run: ({ signal }) => store(stored.bulk, signal) });
  other.task("store", { ...guard, priority, run: ({ signal }) => store(stored.other, signal) });
  const rig: Rig = new Rig({ dags: [bulk, other], pools: { shared: { slots: 4 } } });
  return { rig, stored, backlog: (runs: number) => rig.triggerAll("bulk", Array<object>(runs).fill({})) };
}

/** Returns what ends the outage. */
function takeDown(rig: Rig, how: "refuses" | "hangs", dagId = "bulk") {
  const object = rig.driver.platform.objects.dag.get(dagId);
  if (!object) throw new Error("It has not been called yet.");
  object.call = () => (how === "refuses" ? Promise.reject(new Reset("Down")) : new Promise(() => {}));
  return () => Reflect.deleteProperty(object, "call");
}

const outages = ["refuses", "hangs"] as const;
const MOST_LATE_MS = 1_000;

describe("a shared pool", () => {
  test("stays in use under a backlog of 6,000 runs, and serves another DAG's priority at once", async () => {
    const { rig, stored, backlog } = twoDags({ pool: "shared" });
    await backlog(6_000);
    await rig.advance("10s");
    const askedAt = rig.elapsedMs;
    await rig.trigger("other");
    expect((stored.other[0] ?? Infinity) - askedAt).toBeLessThan(100);
    await rig.advance("30s");
    // Four slots of 20 ms need 30 s for them.
    expect(stored.bulk).toHaveLength(6_000);
    expect(await rig.ask("getPool", { name: "shared" })).toMatchObject({ used: 0, waiting: 0 });
  });

  test.each(outages)("serves another DAG while the object that is first in line %s", async (how) => {
    const { rig, stored, backlog } = twoDags({ pool: "shared" }, 0);
    await rig.ask("resizePool", { name: "shared", body: { slots: 0 } });
    await backlog(1_000);
    await rig.advance("3s");
    const recover = takeDown(rig, how);
    await rig.ask("resizePool", { name: "shared", body: { slots: null } });
    const waits: number[] = [];
    for (let round = 0; round < 10; round++) {
      const askedAt = rig.elapsedMs;
      await rig.trigger("other");
      await rig.advance("11s");
      waits.push((stored.other[round] ?? Infinity) - askedAt);
    }
    expect(waits.filter((ms) => ms > MOST_LATE_MS)).toEqual([]);
    recover();
    await rig.advance("10m");
    expect(await rig.ask("getDag", { dagId: "bulk" })).toMatchObject({ activeRuns: 0 });
    expect(await rig.ask("getPool", { name: "shared" })).toMatchObject({ used: 0, waiting: 0 });
  });
});

describe("a DAG that is slow to answer", () => {
  /** Returns the number of instances in each wake-up that it gets. */
  function slowDown(rig: Rig, dagId: string, delayMs: number) {
    const object = rig.driver.platform.objects.dag.get(dagId);
    if (!object) throw new Error("It has not been called yet.");
    const call = object.call.bind(object);
    const woken: number[] = [];
    object.call = async (command, input) => {
      if (command === "wake") {
        woken.push((input as { instances: unknown[] }).instances.length);
        await new Promise<void>((resolve) => rig.driver.clock.setTimer(delayMs, resolve));
      }
      return call(command, input);
    };
    return woken;
  }

  test("gets each wake-up once, though its answer comes after the pool's alarm", async () => {
    const { rig, stored, backlog } = twoDags({ pool: "shared" });
    await rig.ask("resizePool", { name: "shared", body: { slots: 0 } });
    await backlog(3);
    await rig.advance("3s");
    const woken = slowDown(rig, "bulk", 400);
    await rig.ask("resizePool", { name: "shared", body: { slots: null } });
    await rig.advance("1s");
    expect(stored.bulk).toHaveLength(3);
    await rig.advance("1m");
    expect(woken).toEqual([3]);
  });

  test("gets what came due during a call as soon as that ends", async () => {
    const { rig, stored, backlog } = twoDags({ pool: "shared" });
    await rig.ask("resizePool", { name: "shared", body: { slots: 0 } });
    await backlog(3);
    await rig.advance("3s");
    const woken = slowDown(rig, "bulk", 400);
    await rig.ask("resizePool", { name: "shared", body: { slots: 1 } });
    await rig.ask("resizePool", { name: "shared", body: { slots: 3 } });
    await rig.advance("1s");
    expect([woken, stored.bulk.length]).toEqual([[1, 2], 3]);
  });

  test("holds up no wake-up if it is the one that takes the alerts", async () => {
    const circuitBreaker = { key: "api", maxFailures: 1, resetDelay: "2s", whenOpen: "wait" } as const;
    const { rig, stored } = twoDags({ circuitBreaker });
    await rig.driver.platform.client("test").callDag(SYSTEM_DAG, "visit", {});
    const recover = takeDown(rig, "hangs", SYSTEM_DAG);
    rig.driver.userCode.replacements.set("other/store", () => Promise.reject(new Error("Down")));
    await rig.trigger("other");
    rig.driver.userCode.replacements.clear();
    await rig.trigger("other");
    await rig.advance("3s");
    expect(stored.other).toHaveLength(1);
    recover();
    await rig.advance("1m");
    expect(rig.driver.alerts.map(({ kind }) => kind).filter((kind) => kind.startsWith("circuit"))).toEqual([
      "circuit_opened",
      "circuit_closed",
    ]);
  });
});

describe("a shared circuit", () => {
  async function opened(runs: number) {
    const both = twoDags({ circuitBreaker: { key: "api", maxFailures: 1, resetDelay: "1m", whenOpen: "wait" } });
    both.rig.driver.userCode.replacements.set("other/store", () => Promise.reject(new Error("Down")));
    await both.rig.trigger("other");
    both.rig.driver.userCode.replacements.clear();
    await both.backlog(runs);
    await both.rig.advance("30s");
    await both.rig.trigger("other");
    expect(both.stored).toEqual({ bulk: [], other: [] });
    return both;
  }

  test("recovers for another DAG as well as for 6,000 parked runs", async () => {
    const { rig, stored } = await opened(6_000);
    await rig.advance("1m");
    // Waiters are let go in growing groups, and it is the last of them.
    expect(stored.other[0]).toBeLessThan(70_000);
    expect(stored.bulk).toHaveLength(6_000);
  });

  test.each(outages)("recovers for another DAG while the first in line %s", async (how) => {
    const { rig, stored } = await opened(1_000);
    const recover = takeDown(rig, how);
    await rig.advance("5m");
    expect(stored.other[0]).toBeLessThan(60_000 + MOST_LATE_MS);
    recover();
    await rig.advance("2m");
    expect(stored.bulk).toHaveLength(1_000);
  });
});
