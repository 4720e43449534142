import { dag, type DagOptions } from "bide";
import { expect, test } from "vitest";
import { down, kit, range, start, stateOf, trigger } from "../features/support.ts";

function shop(withTax: boolean, options: DagOptions = {}) {
  const flow = dag("flow", options);
  const tax = withTax
    ? [flow.task("tax", { after: [flow.task("rate", { run: () => 2 })], run: (c) => c.inputs.rate })]
    : [];
  if (!withTax) flow.task("legacy", { run: () => 1 });
  const list = flow.task("list", { run: () => range(70) });
  const lines = flow.task("lines", { each: list, run: ({ item }) => `${item}`.repeat(300) });
  const nap = flow.sleep("nap", { duration: "1h" });
  flow.task("charge", {
    after: [nap, lines, ...tax],
    retries: 2,
    circuitBreaker: { maxFailures: 1 },
    run: ({ inputs }) => inputs.lines.join("").length + (withTax ? inputs.tax : 0),
  });
  return flow;
}

test("a task that needs what its run lacks fails with that name, and a clear runs both", async () => {
  start([shop(false)]);
  const run = await trigger();
  await kit.deploy({ dags: [shop(true)] });
  expect((await run.finish()).state).toBe("failed");
  expect(await run.task("charge")).toMatchObject({ tryNumber: 0, error: { message: expect.stringMatching(/"tax"/) } });
  expect((await kit.circuit("flow", "charge").get()).failureCount).toBe(0);

  expect(await run.clear({ onlyFailed: true, dryRun: true })).toMatchObject({ joins: ["rate", "tax"], leaves: [] });
  expect(await run.states()).not.toHaveProperty("tax");
  await run.clear({ taskIds: ["charge"] });
  await kit.deploy({ dags: [shop(true)] });
  expect(await stateOf(run)).toBe("success");
  expect((await run.task("charge")).output).toBe(39_002);
  expect(await run.task("lines", 69)).toMatchObject({ tryNumber: 1 });
});

test("a clear of the whole run adopts today's graph, and its dry run lists what joins and leaves", async () => {
  start([shop(false)]);
  const run = await trigger();
  await run.finish();
  await kit.deploy({ dags: [shop(true)] });
  expect(await run.clear({ dryRun: true })).toMatchObject({ joins: ["rate", "tax"], leaves: ["legacy"] });
  await run.clear();
  expect((await run.finish()).state).toBe("success");
  expect(Object.keys(await run.states())).toEqual(["rate", "tax", "list", "lines", "nap", "charge"]);
  expect(await run.tries("lines", 69)).toMatchObject([{ tryNumber: 1 }, { tryNumber: 2 }]);
});

test("so does a backfill that reprocesses it", async () => {
  start([shop(false, { schedule: "@yearly" })]);
  const dates = { from: "2026-01-01", to: "2026-01-01", reprocess: "all" } as const;
  await kit.backfill("flow", dates);
  await kit.advance("2h");
  await kit.deploy({ dags: [shop(true, { schedule: "@yearly" })] });
  expect((await kit.backfill("flow", { ...dates, dryRun: true })).preview).toMatchObject([
    { action: "rerun", joins: ["rate", "tax"], leaves: ["legacy"] },
  ]);
  await kit.backfill("flow", dates);
  await kit.advance("2h");
  expect((await kit.run("flow", "scheduled__2026-01-01T00:00:00Z").task("charge")).output).toBe(39_002);
});

/** `last` follows a sleep, beside two lists and a task that fails. */
function wired(wiring: (tasks: any) => object) {
  const flow = dag("flow");
  const tasks = {
    nap: flow.sleep("nap", { duration: "1h" }),
    numbers: flow.task("numbers", { run: () => [1] }),
    words: flow.task("words", { run: () => ["one"] }),
    broken: flow.task("broken", { run: down }),
  };
  flow.task("last", { ...wiring(tasks), run: ({ inputs, item }) => ({ inputs, item }) });
  return flow;
}

test.for([
  [
    "an edge",
    (t: any) => ({ after: [t.nap] }),
    (t: any) => ({ after: [t.nap, t.words] }),
    { inputs: { words: ["one"] } },
  ],
  [
    "another list",
    (t: any) => ({ after: [t.nap], each: t.numbers }),
    (t: any) => ({ after: [t.nap], each: t.words }),
    [{ inputs: {}, item: "one" }],
  ],
  [
    "a list",
    (t: any) => ({ after: [t.nap] }),
    (t: any) => ({ after: [t.nap], each: t.words }),
    [{ inputs: {}, item: "one" }],
  ],
] as const)("a task that is given %s fails, and runs with it after a clear", async ([, before, after, output]) => {
  start([wired(before)]);
  const run = await trigger();
  await kit.deploy({ dags: [wired(after)] });
  await run.finish();
  expect((await run.task("last")).state).toBe("failed");
  await run.clear({ taskIds: ["last"] });
  expect((await run.task("last")).output).toEqual(output);
});

test("code that now counts on a success does not run under the run's looser rule", async () => {
  start([wired((t) => ({ after: [t.nap, t.broken], triggerRule: "all_done" }))]);
  const run = await trigger();
  await kit.deploy({ dags: [wired((t) => ({ after: [t.nap, t.broken] }))] });
  await run.finish();
  expect((await run.task("last")).error?.message).toMatch(/needs "broken" to have succeeded/);
});

test("inputs has only what today's code names", async () => {
  start([wired((t) => ({ after: [t.nap, t.words, t.numbers] }))]);
  const run = await trigger();
  await kit.deploy({ dags: [wired((t) => ({ after: [t.words] }))] });
  await run.finish();
  expect((await run.task("last")).output).toEqual({ inputs: { words: ["one"] } });
});

test("two tasks that have changed places can be cleared only together", async () => {
  const inOrder = (first: string, second: string) => {
    const flow = dag("flow");
    flow.task(second, { after: [flow.task(first, { run: () => 1 })], run: () => 2 });
    return flow;
  };
  start([inOrder("a", "b")]);
  const run = await trigger();
  await kit.deploy({ dags: [inOrder("b", "a")] });
  await expect(run.clear({ taskIds: ["a"] })).rejects.toThrow(/Clear the whole run/);
  await run.clear({ taskIds: ["a", "b"] });
  expect(await run.tasks()).toMatchObject([
    { taskId: "b", output: 1 },
    { taskId: "a", output: 2 },
  ]);
});

test.for(["none_failed", "one_success"] as const)(
  "a task does not run against today's rule %s",
  async (triggerRule) => {
    const define = (rule: typeof triggerRule | "all_done") => {
      const flow = dag("flow");
      const nap = flow.sleep("nap", { duration: "1h" });
      const check = flow.task("check", { after: [nap], retries: 0, run: down });
      flow.task("charge", { after: [check], triggerRule: rule, run: () => "charged" });
      return flow;
    };
    start([define("all_done")]);
    const run = await trigger();
    await kit.deploy({ dags: [define(triggerRule)] });
    await run.finish();
    expect((await run.task("charge")).error?.message).toContain(`${triggerRule}, and "check" is failed`);
  },
);
