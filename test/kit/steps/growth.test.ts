// Cost is counted in rows and bytes. The benchmark's section "steps" has the time and the heap.
import { type Dag, dag, type Task } from "bide";
import { expect, test } from "vitest";
import { totals } from "../../../bench/growth/work.ts";
import { kit, range, start, startTask, trigger } from "../features/support.ts";

async function usageOfLongTask(steps: number) {
  const seen = { passes: 0, calls: 0 };
  startTask({
    async run({ step }) {
      seen.passes++;
      for (const number of range(steps)) {
        if (number % (steps / 100) === 0) await step.sleep(`nap ${number}`, "1m");
        else await step(`page ${number}`, () => ++seen.calls);
      }
    },
  });
  expect((await (await trigger()).finish()).state).toBe("success");
  expect(seen).toEqual({ passes: 101, calls: steps - 100 });
  return kit.usage();
}

test("a task of 25,000 steps that is suspended 100 times costs at most twelve times what one of 2,500 does", async () => {
  const [small, large] = [await usageOfLongTask(2_500), await usageOfLongTask(25_000)];

  expect(totals(large).rows / totals(small).rows).toBeLessThanOrEqual(12);
  expect(totals(large).bytes / totals(small).bytes).toBeLessThanOrEqual(12);
  expect(large.rowsWritten / 25_000).toBeLessThan(1.1);
}, 300_000);

test("100,000 tasks that wait in a step write, read and wake for nothing", async () => {
  const [flow, other] = [dag("flow"), dag("other")];
  other.task("never", { run() {} });
  flow.task("call", {
    each: flow.task("list", { run: () => range(10_000) }),
    run: ({ step, item }) =>
      item === 0
        ? step.waitForRun("it", other, { timeout: "7d" })
        : item % 2 === 0
          ? step.sleep("it", "7d")
          : step.waitForEvent("it", { timeout: "7d" }),
  });
  start([flow, other]);
  for (const number of range(10)) await trigger(`r${number}`);
  await kit.advance("10m");
  for (const number of range(10))
    expect((await kit.run(flow, `r${number}`).task("call")).itemCounts).toEqual({ waiting: 10_000 });
  await kit.advance("1m");
  const before = kit.usage();
  await kit.advance("6d");
  expect(kit.usage()).toEqual(before);
}, 300_000);

const plainShapes: [name: string, rows: number, d1Rows: number, add: (flow: Dag) => unknown][] = [
  ["one task", 16, 7, (flow) => flow.task("only", { run: () => 1 })],
  [
    "a chain of 50",
    65,
    7,
    (flow) => range(50).reduce<Task[]>((after, n) => [flow.task(`t${n}`, { after, run: () => n })], []),
  ],
  [
    "a map of 640",
    78,
    27,
    (flow) => flow.task("each", { each: flow.task("list", { run: () => range(640) }), run: ({ item }) => item }),
  ],
  [
    "a sleep and a sensor",
    26,
    12,
    (flow) => flow.sensor("poke", { after: [flow.sleep("nap", { duration: "1h" })], timeout: "1h", poke: () => true }),
  ],
];

// The counts are those of an engine with no steps, for a DAG's second run from its trigger until it is pruned.
test.each(plainShapes)("%s that uses no step writes no row for steps", async (_name, rows, d1Rows, add) => {
  const flow = dag("flow");
  add(flow);
  start([flow]);
  async function afterOneRun() {
    expect((await (await trigger()).finish()).state).toBe("success");
    await kit.advance("40d");
    return kit.usage();
  }
  const [before, after] = [await afterOneRun(), await afterOneRun()];
  expect(after.rowsWritten - before.rowsWritten).toBeLessThanOrEqual(rows);
  expect(after.d1RowsWritten - before.d1RowsWritten).toBeLessThanOrEqual(d1Rows);
});
