import type { TaskShape } from "../../../contract/spec.ts";

/** A set-up, its teardown, and the tasks that follow the one and come before the other. All are positions in a graph. */
export interface Pair {
  setup: number;
  teardown: number;
  between: ReadonlySet<number>;
}

/** Those of `among` that follow `first`, directly or by way of each other. */
export function followersAmong(tasks: TaskShape[], first: number, among: Iterable<number>): Set<number> {
  const found = new Set<number>();
  for (const position of [...among].sort((a, b) => a - b)) {
    if (tasks[position]?.upstream.some((upstream) => upstream === first || found.has(upstream))) found.add(position);
  }
  return found;
}

/** A teardown has all the tasks between as its upstream tasks, so they are found among those. */
export const pairsIn = (tasks: TaskShape[], indexOf: ReadonlyMap<string, number>): Pair[] =>
  tasks.flatMap(({ teardownOf, upstream }, teardown) => {
    const setup = teardownOf === undefined ? undefined : indexOf.get(teardownOf);
    return setup === undefined ? [] : { setup, teardown, between: followersAmong(tasks, setup, upstream) };
  });
