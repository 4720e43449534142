// The limits of docs/limits.md. Those on tasks, edges, values, items, bodies and batches are tested beside their code.
import { readFileSync } from "node:fs";
import { dag, signWebhook } from "bide";
import { createTestKit } from "bide/testing";
import { expect, test } from "vitest";
import { limits } from "../../src/contract/limits.ts";

const range = (length: number) => Array.from({ length }, (_, index) => index);

async function runOne(options: object) {
  const one = dag("one");
  one.task("call", { run: () => 1, ...options });
  const run = await createTestKit({ dags: [one] }).trigger(one);
  await run.finish();
  return run;
}

test("the manual states every limit as the code has it", () => {
  const rows = readFileSync(new URL("../../docs/limits.md", import.meta.url), "utf8").split("\n");
  const stated = (subject: string) =>
    rows
      .find((row) => row.startsWith(`| ${subject}`))
      ?.split("|")[2]
      ?.trim();
  const count = (value: number) => value.toLocaleString("en-US");
  const expected: Record<keyof typeof limits, [subject: string, text: string]> = {
    tasksPerDag: ["Tasks in a DAG", count(limits.tasksPerDag)],
    edgesPerDag: ["Edges in a DAG", count(limits.edgesPerDag)],
    mappedItems: ["Items of a mapped task", count(limits.mappedItems)],
    instancesPerRun: ["Tasks and items in one run", count(limits.instancesPerRun)],
    valueBytes: ["Params, an event or one output", `${limits.valueBytes / 2 ** 20} MB`],
    inputBytes: ["All the inputs of a task", `${limits.inputBytes / 2 ** 20} MB`],
    stepsPerTask: ["Steps of one task instance", count(limits.stepsPerTask)],
    stepBytesPerTask: ["All that its steps store", `${limits.stepBytesPerTask / 2 ** 20} MB`],
    stateKeysPerTask: ["Keys of the state that it uses", count(limits.stateKeysPerTask)],
    callDepth: ["Calls of calls", `${limits.callDepth} deep`],
    nestingDepth: ["Nesting", `${limits.nestingDepth} levels`],
    logBytesPerTry: ["Log of one try", `${limits.logBytesPerTry / 2 ** 10} KB`],
    messageLength: ["An error message", `${count(limits.messageLength)} characters`],
    nameLength: ["Name of a DAG", `${limits.nameLength} characters`],
    keyLength: ["A run id", `${limits.keyLength} characters`],
    activeRunsPerKey: ["`maxActiveRunsPerKey`", count(limits.activeRunsPerKey)],
    labelsPerRun: ["Labels of a run", count(limits.labelsPerRun)],
    runsPerRequest: ["Runs in one batch", count(limits.runsPerRequest)],
    runsPerBulkClear: ["Runs in one bulk clear", count(limits.runsPerBulkClear)],
    pageSize: ["Entries on a page", count(limits.pageSize)],
    dagFullBytes: ["All that one DAG stores", `${limits.dagFullBytes / 1e9} GB`],
    dagFillingBytes: ["Stored by one DAG before an alert", `${limits.dagFillingBytes / 1e9} GB`],
    webhookBodyBytes: ["Body of a webhook", `${limits.webhookBodyBytes / 2 ** 20} MB`],
    githubBodyBytes: ["Body of a GitHub webhook", `${limits.githubBodyBytes / 2 ** 20} MB`],
    poolSlots: ["Slots of a pool", count(limits.poolSlots)],
    taskTimeoutMs: ["`timeout` of one call", `${limits.taskTimeoutMs / 60_000} minutes`],
    graceMs: ["Time for code after", `${limits.graceMs / 1000} seconds`],
    tasksInFlight: ["Tasks in flight", count(limits.tasksInFlight)],
  };
  expect(Object.keys(expected).sort()).toEqual(Object.keys(limits).sort());
  for (const [subject, text] of Object.values(expected)) expect(stated(subject), subject).toBe(text);
});

test("inputs over the limit fail their reader once, with their size", async () => {
  const wide = dag("wide");
  const after = range(9).map((index) => wide.task(`part${index}`, { run: () => "x".repeat(999_998) }));
  wide.task("join", { after, retries: 2, run: ({ inputs }) => Object.values(inputs).length });
  const run = await createTestKit({ dags: [wide] }).trigger(wide);
  await run.finish();
  const join = await run.task("join");
  expect(join).toMatchObject({
    state: "failed",
    error: { message: expect.stringMatching(/9000\d{3} bytes.*8388608/) },
  });
  expect(join.tryNumber).toBeLessThanOrEqual(1);
});

test("a log is cut at its limit, with a marker, and the task goes on", async () => {
  const run = await runOne({ run: ({ log }: any) => range(400).forEach(() => log("x".repeat(1_000))) });
  const lines = (await run.logs("call")).map(({ message }) => message);
  expect(lines.at(-1)).toBe("[The log was cut here: a try may log 256 KB.]");
  expect(lines.join("").length).toBeGreaterThan(0.9 * limits.logBytesPerTry);
  expect(lines.join("").length).toBeLessThan(limits.logBytesPerTry);
  expect((await run.task("call")).state).toBe("success");
});

test("a long error message is cut, and shows it", async () => {
  const run = await runOne({ run: () => Promise.reject(new Error("x".repeat(5_000))) });
  expect((await run.task("call")).error?.message).toBe(`${"x".repeat(limits.messageLength - 1)}…`);
});

test("a name may have 100 characters, and not 101", () => {
  expect(dag("x".repeat(100)).id).toHaveLength(100);
  expect(() => dag("x".repeat(101))).toThrow(/1 to 100 letters.*101 characters/);
});

test("a circuit's key over the limit is refused, as a string and from a function", async () => {
  const key = "k".repeat(201);
  const refusal = /1 to 200 characters.*201 characters/;
  await expect(runOne({ circuitBreaker: { maxFailures: 1, key } })).rejects.toThrow(refusal);
  const run = await runOne({ circuitBreaker: { maxFailures: 1, key: () => key } });
  expect(await run.task("call")).toMatchObject({ state: "failed", error: { message: expect.stringMatching(refusal) } });
});

test("a webhook's key over the limit starts no run", async () => {
  const [secret, body] = ["secret", "{}"];
  const hook = dag("hook", { webhook: { scheme: "github", secret: () => secret, key: () => "k".repeat(201) } });
  hook.task("call", { run: () => 1 });
  const kit = createTestKit({ dags: [hook] });
  const headers = await signWebhook("github", { secret, body });
  await expect(kit.webhook(hook, { body, headers })).rejects.toThrow(/1 to 200 characters.*201 characters/);
  expect(await kit.runs(hook)).toEqual([]);
});

test("a pool over the limit is refused", () => {
  const one = dag("one");
  one.task("call", { pool: "api", run: () => 1 });
  expect(() => createTestKit({ dags: [one], pools: { api: { slots: 10_001 } } })).toThrow(/10,?000.*10,?001/);
});

test("backfills are refused past 1,000 active runs, and past 20 unfinished ones", async () => {
  const daily = dag("daily", { schedule: "@daily" });
  daily.waitForEvent("approval", { timeout: "30d" });
  const kit = createTestKit({ dags: [daily] });
  const onDay = (day: number) => {
    const date = new Date(Date.UTC(2026, 0, day + 1)).toISOString();
    return { from: date, to: date };
  };
  await expect(kit.backfill(daily, { ...onDay(0), maxActiveRuns: 1_001 })).rejects.toThrow(/1001.*limit is 1000/);
  for (const day of range(20)) await kit.backfill(daily, onDay(day));
  await expect(kit.backfill(daily, onDay(20))).rejects.toThrow("has 20 unfinished backfills, which is the limit");
});
