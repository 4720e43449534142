// Every way to put a map's features together.
import { z } from "zod";
import { dag, FailError, type SchedulerOptions, type TaskContext } from "../../src/index.ts";

const choices = {
  cap: [false, true],
  pool: [false, true],
  rateLimit: [false, true],
  circuit: [false, "plain", "keyed"],
  retry: [false, true],
  sensor: [false, true],
  largeParams: [false, true],
  largeOutputs: [false, true],
} as const;

export type Mix = { [Feature in keyof typeof choices]: (typeof choices)[Feature][number] };

export const mixes = Object.entries(choices).reduce<object[]>(
  (begun, [feature, values]) => begun.flatMap((mix) => values.map((value) => ({ ...mix, [feature]: value }))),
  [{}],
) as Mix[];

export const nameOf = (mix: Mix): string =>
  Object.entries(mix)
    .flatMap(([feature, value]) => (value === true ? feature : value ? `${value} ${feature}` : []))
    .join(", ") || "a plain map";

/** The same ones for the same seed. */
export function sampleOfMixes(count: number, seed: number): Mix[] {
  const left = [...mixes];
  let state = seed;
  return Array.from({ length: count }).flatMap(() => {
    state = (state * 48_271) % 2_147_483_647;
    return left.splice(state % left.length, 1);
  });
}

/** What grows: the items of one run, or the runs, of two items each. A keyed circuit has a key for every two items. */
export type Axis = "items" | "runs";

const LARGE_OUTPUT = 10_000;
const ROW = "r".repeat(80);

/** The params of each run, for so many items in all. Large ones grow with their run. */
export function runsOf({ largeParams }: Mix, axis: Axis, items: number): object[] {
  const count = axis === "items" ? items : 2;
  const rows = largeParams ? Array.from({ length: Math.max(count, 50) }, () => ROW) : [];
  return Array.from({ length: items / count }, (_, run) => ({ first: run * count, count, rows }));
}

/** It opens every tenth keyed circuit. */
const failsForGood = ({ circuit }: Mix, item: number): boolean => circuit === "keyed" && item % 20 === 0;

interface Hooks {
  /** The time that each call takes. */
  work(signal: AbortSignal): Promise<void>;
  /** An item's last call. */
  done(item: number): unknown;
}

export function schedulerOf(mix: Mix, hooks: Hooks): SchedulerOptions {
  const flow = dag("mix", { params: z.object({ first: z.int(), count: z.int(), rows: z.array(z.string()) }) });
  const each = flow.task("list", {
    run: ({ params }) => Array.from({ length: params.count }, (_, index) => params.first + index),
  });
  const poked = new Set<number>();
  async function call({ item, tryNumber, signal }: Pick<TaskContext, "tryNumber" | "signal"> & { item: number }) {
    await hooks.work(signal);
    if (failsForGood(mix, item)) {
      hooks.done(item);
      throw new FailError("Down");
    }
    if (mix.retry && tryNumber === 1) throw new Error("Once more");
    if (mix.sensor && !poked.has(item)) return void poked.add(item);
    hooks.done(item);
    return mix.largeOutputs ? String(item).padEnd(LARGE_OUTPUT, "o") : true;
  }
  const key = ({ item }: { item: number }): string => `key${Math.floor(item / 2)}`;
  const circuit = { maxFailures: 1, resetDelay: "1m", whenOpen: "wait", maxWait: "30d" } as const;
  const options = {
    each,
    ...(mix.cap && { concurrency: 5 }),
    ...((mix.pool || mix.rateLimit) && { pool: "shared" }),
    ...(mix.circuit && { circuitBreaker: mix.circuit === "keyed" ? { ...circuit, key } : circuit }),
    ...(mix.retry && { retries: 1 }),
  };
  if (mix.sensor) flow.sensor("each", { ...options, interval: "10s", timeout: "30d", poke: call });
  else flow.task("each", { ...options, run: call });
  const rateLimit = mix.rateLimit ? { limit: 2, per: "5s" } : undefined;
  return { dags: [flow], pools: { shared: { slots: mix.pool ? 4 : 10_000, rateLimit } } } as SchedulerOptions;
}
