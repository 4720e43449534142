import { asset, dag, type TaskContext } from "bide";
import { expect, test } from "vitest";
import { elapsed, ending, kit, runOf, runStates, start, startTask, trigger } from "../features/support.ts";
import { params, startTenants, triggerAll } from "./support.ts";

const waitOf = async (runId: string) => (await runOf(runId).get()).waitingOn;

test("overlap holds for each key, under the DAG's cap, and a queued run says what it waits for", async () => {
  const { times } = startTenants({ overlap: "queue", maxActiveRuns: 2 });
  await triggerAll("a0 a1 b0 c0");
  expect([await waitOf("a1"), await waitOf("c0")]).toMatchObject([{ kind: "key" }, { kind: "max_active_runs" }]);
  await kit.advance("1m");
  expect(times).toEqual({ a0: "0s", b0: "0s", c0: "10s", a1: "10s" });
});

test("maxActiveRunsPerKey caps one key, also for runs that are cleared", async () => {
  const { times } = startTenants({ maxActiveRunsPerKey: 2 });
  await triggerAll("a0 a1 a2 a3 a4 b0");
  await kit.advance("15s");
  await runOf("a0").clear();
  expect((await waitOf("a0"))?.reason).toBe('2 runs with the key "a" are running, which is their cap.');
  await kit.advance("1m");
  expect(times).toEqual({ a0: "0s", a1: "0s", b0: "0s", a2: "10s", a3: "10s", a4: "20s" });
});

test('overlap "cancel" cancels only the same key, and runs with no key are one group', async () => {
  startTenants({ overlap: "cancel", key: ({ params }) => (params.tenant === "n" ? undefined : params.tenant) });
  await triggerAll("a0 b0 n0 a1 n1");
  await kit.advance("1m");
  expect(await runStates()).toBe("cancelled success cancelled success success");
  expect((await runOf("n1").get()).key).toBeNull();
});

test('overlap "skip" skips a tick only for its own key', async () => {
  startTenants({ overlap: "skip", schedule: "* * * * *" });
  await kit.advance("55s");
  await triggerAll("b0");
  await kit.advance("1m");
  await triggerAll("a0");
  await kit.advance("30s");
  expect((await kit.skippedTicks("flow")).map(({ first }) => elapsed(first))).toEqual(["2m"]);
});

test("catching up with one key makes runs only as they can start", async () => {
  const { starts } = startTenants({ overlap: "queue", schedule: "@hourly", catchup: true, startDate: "2026-12-01" });
  await kit.advance("25s");
  expect([starts.length, (await kit.runs("flow")).length]).toEqual([3, 3]);
});

test("debounce runs the latest of each key, and the others name it with no alert", async () => {
  const { times } = startTenants({ debounce: "10s" });
  await triggerAll("a0 b0");
  await kit.advance("8s");
  await triggerAll("a1");
  expect(await waitOf("a1")).toMatchObject({ kind: "debounce", until: "2027-01-01T00:00:18.000Z" });
  await kit.advance("1m");
  expect([times, kit.alerts]).toEqual([{ b0: "10s", a1: "18s" }, []]);
  expect(await runOf("a0").get()).toMatchObject({ state: "cancelled", note: 'Replaced by the run "a1" (debounce).' });
});

test("triggers that keep coming hold a key back for ten times the debounce at most", async () => {
  const { times } = startTenants({ debounce: "10s" });
  for (let at = 0; at < 14; at++) {
    await triggerAll(`a${at}`);
    await kit.advance("9s");
  }
  await kit.advance("1m");
  expect(times).toEqual({ a11: "1m40s", a13: "2m7s" });
});

test("a debounced run that is cancelled leaves its key free", async () => {
  const { times } = startTenants({ debounce: "10s" });
  await triggerAll("a0");
  await runOf("a0").cancel();
  await kit.advance("5m");
  await triggerAll("a1");
  await kit.advance("1m");
  expect(times).toEqual({ a1: "5m10s" });
});

test("runAt keeps a run queued, out of everyone's way, and its deadline counts from then", async () => {
  const { times } = startTenants({ overlap: "cancel", deadline: "1m" });
  const later = await kit.trigger("flow", { runId: "later", runAt: "2027-01-01T02:00:00Z" });
  await kit.trigger("flow", { runId: "past", runAt: "2020-01-01" });
  expect(await later.get()).toMatchObject({
    state: "queued",
    logicalDate: "2027-01-01T02:00:00.000Z",
    waitingOn: { kind: "run_at" },
  });
  expect([await ending(later), times, kit.alerts]).toEqual(["success at 2h10s", { past: "0s", later: "2h" }, []]);
});

test("a trigger adds labels, and cannot change the DAG's", async () => {
  startTenants({ labels: ({ params }) => ({ tenant: params.tenant, items: params.items, none: undefined }) });
  const run = await kit.trigger("flow", { labels: { by: "ci" } });
  expect((await run.get()).labels).toEqual({ tenant: "a", items: "1", by: "ci" });
  await expect(kit.trigger("flow", { labels: { tenant: "b" } })).rejects.toThrow(/a trigger cannot give it another/);
});

const throwing = ({ params }: { params: { tenant: string } }): never => {
  throw new Error(`No tenant ${params.tenant} for hunter2-hunter2`);
};

test.each(["key", "priority", "labels"])(
  "a %s that throws refuses a trigger, and fails a tick until it is cleared",
  async (name) => {
    const options = { schedule: "@hourly", [name]: throwing };
    const { define, starts } = startTenants(options, {}, { env: { API_SECRET: "hunter2-hunter2" } });
    const message = new RegExp(`The \`${name}\` of DAG "flow" threw: No tenant a for (?!hunter2)`);
    await expect(trigger()).rejects.toMatchObject({ kind: "invalid", message: expect.stringMatching(message) });
    await kit.advance("61m");
    const tick = runOf("scheduled__2027-01-01T01:00:00Z");
    expect([(await tick.get()).note, kit.alerts.at(-1)?.kind]).toEqual([expect.stringMatching(message), "run_failed"]);
    expect((await tick.clear()).run.state).toBe("failed");
    await kit.deploy({ dags: [define({ schedule: "@hourly" })] });
    await tick.clear();
    expect([await tick.finish(), starts.length]).toMatchObject([{ state: "success", key: "a" }, 1]);
  },
);

test.each([
  [{ key: async () => "a" }, /a Promise. It must answer at once/],
  [{ key: () => "" }, /must be 1 to 200 characters/],
  [{ priority: () => 1.5 }, /must be a whole number/],
  [{ labels: () => ({ "a:b": "c" }) }, /no ":"/],
])("a function that gives nonsense is named (%#)", async (options, message) => {
  startTenants(options as never);
  await expect(trigger()).rejects.toThrow(message);
});

test("runs that were queued before a deploy added the key get theirs", async () => {
  const { define, times } = startTenants({ overlap: "queue", key: undefined });
  await kit.pause("flow");
  await triggerAll("a0 a1 b0");
  await kit.deploy({ dags: [define({ overlap: "queue" })] });
  await kit.unpause("flow");
  await kit.advance("1m");
  expect(times).toEqual({ a0: "0s", b0: "0s", a1: "10s" });
});

test("a run that an asset or a call starts has its traits too", async () => {
  const orders = asset("orders");
  const child = dag("child", {
    schedule: orders,
    params,
    key: ({ params }) => params.tenant,
    labels: ({ trigger }) => ({ trigger }),
  });
  child.task("work", { run: () => 1 });
  const flow = dag("flow");
  flow.task("call", { updates: [orders], run: ({ step }) => step.call("it", child, { params: { tenant: "b" } }) });
  start([flow, child]);
  await trigger();
  await kit.advance("1m");
  expect(await kit.runs(child)).toMatchObject([
    { key: "b", labels: { trigger: "call" } },
    { key: "a", labels: { trigger: "asset" } },
  ]);
});

test.each([
  [{ maxActiveRunsPerKey: 2 }, /needs a key/],
  [{ key: () => "a", overlap: "queue", maxActiveRunsPerKey: 2 }, /one run of a key at a time/],
  [{ schedule: "@daily", catchup: true, debounce: "1s" }, /debounce would drop some/],
  [{ labels: { a: [] } }, /The label "a" must be a text/],
] as const)("options that cannot work together are refused (%#)", (options, message) => {
  expect(() => startTask({ run: (_context: TaskContext) => {} }, options as never)).toThrow(message);
});

test("a run that is cancelled and cleared before its runAt still waits for it", async () => {
  const { times } = startTenants();
  const run = await kit.trigger("flow", { runId: "later", runAt: "2027-01-01T02:00:00Z" });
  await run.cancel();
  await run.clear();
  await kit.advance("3h");
  expect(times).toEqual({ later: "2h" });
});

test("nothing depends on a tick that a debounce has replaced", async () => {
  const { times } = startTenants({ schedule: "@hourly", debounce: "1m" }, { dependsOnPast: true });
  await kit.advance("3630s");
  await triggerAll("a0");
  await kit.advance("10m");
  expect(times).toEqual({ a0: "1h1m30s" });
});

test("with catchup, a tick takes its turn beside another key's backlog", async () => {
  const { times } = startTenants({ schedule: "* * * * *", catchup: true, maxActiveRuns: 1 });
  await triggerAll(Array.from({ length: 30 }, (_, at) => `b${at}`).join(" "));
  await kit.advance("90s");
  expect(Object.keys(times)).toContain("scheduled__2027-01-01T00:01:00Z");
});

test("the alert for a late run with a runAt names the DAG's deadline", async () => {
  startTenants({ deadline: "5s" });
  await (await kit.trigger("flow", { runAt: "2027-01-01T02:00:00Z" })).finish();
  expect(kit.alerts).toMatchObject([{ kind: "run_late", message: expect.stringContaining("its deadline of 5s.") }]);
});
