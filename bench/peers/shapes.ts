/** A workload is a list of level widths. Every task depends on the whole level before it. */
export const shapes = {
  single: [1],
  chain: Array.from({ length: 50 }, () => 1),
  fanout: [1, 200, 1],
  many: [1, 3, 1],
};

export const taskName = (level: number, index: number): string => `t${level}_${index}`;

export const taskCount = (levels: number[]): number => levels.reduce((a, b) => a + b, 0);

/** For the engines whose workflows are code: runs every task, level by level, and adds up the results. */
export async function walk(
  levels: number[],
  task: (name: string) => Promise<number>,
  all: (promises: Promise<number>[]) => Promise<number[]> = (promises) => Promise.all(promises),
): Promise<number> {
  let total = 0;
  for (const [level, width] of levels.entries()) {
    total += taskCount(await all(Array.from({ length: width }, (_, index) => task(taskName(level, index)))));
  }
  return total;
}
