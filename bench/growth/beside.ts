// A large load on one DAG, and how late the small work beside it is.
import { z } from "zod";
import { dag, type Duration, type Task } from "../../src/index.ts";
import { Rig } from "./rig.ts";

const POKE_MS = 10_000;
const NAP_MS = 45_000;
const RETRY_MS = 25_000;

export interface Load {
  /** Each heavy run has so many chained maps, over a list of `items`, and then one task. */
  maps: number;
  items: number;
  itemTime: Duration;
  tailTime: Duration;
  /** Heavy runs by hand, or so many at a time in a backfill. */
  start: { runs: number } | { backfill: number };
}

/** The most, in virtual milliseconds. It is Infinity for what did not happen. */
export type Lateness = Record<"tick" | "poke" | "sleep" | "retry" | "liveRun" | "otherDagsSlot", number>;

const range = (length: number): number[] => Array.from({ length }, (_, index) => index);

function worst(times: number[], count: number, dueAt: (index: number) => number): number {
  return Math.max(...range(count).map((index) => (times[index] ?? Infinity) - dueAt(index)));
}

/** Watches for 135 s. `heavyCalls` says how much of the load's work began in that time. */
export async function lateBeside(load: Load, invariants = true): Promise<{ late: Lateness; heavyCalls: number }> {
  const at = { tick: [], poke: [], sleep: [], retry: [], live: [], other: [] } as Record<string, number[]>;
  const note = (what: string): number => at[what]?.push(rig.elapsedMs) ?? 0;
  let heavyCalls = 0;
  const heavy = (time: Duration, signal: AbortSignal): Promise<void> => {
    heavyCalls++;
    return rig.sleep(time, signal);
  };

  const params = z.object({ kind: z.enum(["tick", "watch", "live", "heavy"]).default("tick") });
  const flow = dag("flow", { schedule: { every: "1m" }, startDate: "2026-12-01", params });
  const isHeavy = (context: { params: { kind: string }; logicalDate: Date }): boolean =>
    context.params.kind === "heavy" || context.logicalDate.getUTCFullYear() === 2026;
  const list = flow.task("list", {
    run(context) {
      if (isHeavy(context)) return range(load.items);
      if (context.params.kind !== "tick" || rig.elapsedMs > 1_000) note(context.params.kind);
      return [];
    },
  });
  let last: Task = list;
  for (const step of range(load.maps)) {
    const each = last as typeof list;
    last = flow.task(`map${step}`, { each, run: ({ item, signal }) => heavy(load.itemTime, signal).then(() => item) });
  }
  const tail = flow.task("tail", {
    after: [last],
    timeout: "14m",
    run: (context) => isHeavy(context) && heavy(load.tailTime, context.signal),
  });
  flow.task("store", { after: [tail], pool: "shared", run: ({ signal }) => rig.sleep("100ms", signal) });
  const watch = flow.task("watch", { when: (context) => context.params.kind === "watch", run: () => {} });
  flow.sensor("sensor", { after: [watch], interval: "10s", timeout: "5m", poke: () => note("poke") > 12 });
  flow.task("rested", { after: [flow.sleep("nap", { after: [watch], duration: "45s" })], run: () => note("sleep") });
  flow.task("flaky", {
    after: [watch],
    retries: 4,
    retryDelay: "25s",
    run: () => (note("retry") < 5 ? Promise.reject(new Error("Once more")) : undefined),
  });
  const other = dag("other");
  other.task("store", { pool: "shared", priority: 100, run: () => note("other") });

  const rig: Rig = new Rig({ dags: [flow, other], pools: { shared: { slots: 4 } } }, { invariants });
  await rig.trigger("flow", { kind: "watch" });
  if ("runs" in load.start) {
    await rig.triggerAll("flow", Array<object>(load.start.runs).fill({ kind: "heavy" }));
  } else {
    const body = { from: "2026-12-01", to: "2026-12-02", maxActiveRuns: load.start.backfill };
    await rig.ask("startBackfill", { dagId: "flow", body });
  }
  const askedAt: number[] = [];
  for (const _ of range(3)) {
    await rig.advance("43s");
    askedAt.push(rig.elapsedMs);
    await Promise.all([rig.trigger("other"), rig.trigger("flow", { kind: "live" })]);
  }
  await rig.advance("6s");

  const { tick = [], poke = [], sleep = [], retry = [], live = [], other: slots = [] } = at;
  const late = {
    tick: worst(tick, 2, (index) => (index + 1) * 60_000),
    poke: worst(poke, 13, (index) => (poke[index - 1] ?? -POKE_MS) + POKE_MS),
    sleep: worst(sleep, 1, () => NAP_MS),
    retry: worst(retry, 5, (index) => (retry[index - 1] ?? -RETRY_MS) + RETRY_MS),
    liveRun: worst(live, 3, (index) => askedAt[index] ?? 0),
    otherDagsSlot: worst(slots, 3, (index) => askedAt[index] ?? 0),
  };
  return { late, heavyCalls };
}
