import { setTimeout as sleep } from "node:timers/promises";
import { range } from "./timing.ts";

const MOST_IN_FLIGHT = 128;

/**
 * Starts `count` actions at a steady rate, and gives how long after its turn each one ended. A server that falls
 * behind shows in those times, since a turn does not wait for it.
 */
export async function atRate(
  perSecond: number,
  count: number,
  action: (index: number) => Promise<unknown>,
): Promise<number[]> {
  const begin = performance.now();
  const turns = range(count).values();
  const latenciesMs: number[] = [];
  await Promise.all(
    range(MOST_IN_FLIGHT).map(async () => {
      for (const index of turns) {
        const turn = begin + (1000 * index) / perSecond;
        if (turn > performance.now()) await sleep(turn - performance.now());
        await action(index);
        latenciesMs.push(performance.now() - turn);
      }
    }),
  );
  return latenciesMs;
}
