import { setTimeout as sleep } from "node:timers/promises";
import { range } from "./timing.ts";

const MOST_IN_FLIGHT = 128;

/**
 * Starts an action for each item at a steady rate, and gives how long after its turn each one ended. A server that falls
 * behind shows in those times, since a turn does not wait for it.
 */
export async function atRate<Item>(
  perSecond: number,
  items: Item[],
  action: (item: Item, index: number) => Promise<unknown>,
): Promise<number[]> {
  const begin = performance.now();
  const turns = items.entries();
  const latenciesMs: number[] = [];
  await Promise.all(
    range(MOST_IN_FLIGHT).map(async () => {
      for (const [index, item] of turns) {
        const turn = begin + (1000 * index) / perSecond;
        if (turn > performance.now()) await sleep(turn - performance.now());
        await action(item, index);
        latenciesMs.push(performance.now() - turn);
      }
    }),
  );
  return latenciesMs;
}
