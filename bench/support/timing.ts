import { setTimeout as sleep } from "node:timers/promises";

const REQUESTS_IN_FLIGHT = 16;

export const range = (length: number): number[] => Array.from({ length }, (_, index) => index);

export const percentile = (values: number[], share: number): number =>
  values.toSorted((a, b) => a - b)[Math.ceil(values.length * share) - 1] ?? NaN;

export const median = (values: number[]): number => percentile(values, 0.5);

/** The milliseconds that `action` took. */
export async function timed(action: () => Promise<unknown>): Promise<number> {
  const begin = performance.now();
  await action();
  return performance.now() - begin;
}

export async function inSequence<Result>(count: number, action: (index: number) => Promise<Result>): Promise<Result[]> {
  const results: Result[] = [];
  for (const index of range(count)) results.push(await action(index));
  return results;
}

/** The median of `count` samples, after one that is discarded. */
export async function warmMedian(count: number, sample: () => Promise<number>): Promise<number> {
  return median((await inSequence(count + 1, sample)).slice(1));
}

export async function inFlight<Item>(items: Item[], action: (item: Item) => Promise<unknown>): Promise<void> {
  const queue = items.values();
  await Promise.all(
    range(REQUESTS_IN_FLIGHT).map(async () => {
      for (const item of queue) await action(item);
    }),
  );
}

/** Calls `probe` until it gives something other than undefined or false. */
export async function poll<Result>(
  what: string,
  everyMs: number,
  probe: () => Promise<Result | undefined | false>,
  limitMs = 180_000,
): Promise<Result> {
  for (const end = Date.now() + limitMs; Date.now() < end; await sleep(everyMs)) {
    const value = await probe();
    if (value !== undefined && value !== false) return value;
  }
  throw new Error(`Gave up after ${limitMs / 1000} s of waiting for ${what}.`);
}
