import { runDurableObjectAlarm } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { afterEach, expect, test, vi } from "vitest";
import { tickRunId } from "../../../src/engine/kernel/names.ts";
import { cloudflareRuntime, type Bindings } from "../../../src/worker/runtime.ts";
import { platform, version } from "./worker.ts";

type Version = ReturnType<typeof version>;

/** Its calls carry no signature, so they restart nothing. */
const { callDag } = cloudflareRuntime(env);

const deploy = (taskIds: string[], dagId: string) => (platform.deployed = version(taskIds, [dagId]));
const startsOf = (dagId: string) => platform.starts.filter((name) => name === dagId).length;
const tasksOf = async (dagId: string, runId: string) =>
  (await callDag(dagId, "getRunGraph", { runId })).map(({ taskId }) => taskId);

async function tasksOfNewRun(caller: Version, dagId: string) {
  const { runId } = await caller.client(env).trigger(dagId);
  return tasksOf(dagId, runId);
}

afterEach(() => void vi.restoreAllMocks());

test("the first run after a deploy, and after a rollback, gets the deployed graph", async () => {
  const old = deploy(["a"], "changed");
  await old.client(env).trigger("changed", { runId: "before" });
  expect(await tasksOfNewRun(deploy(["a", "b"], "changed"), "changed")).toEqual(["a", "b", "go"]);
  expect(await tasksOf("changed", "before")).toEqual(["a", "go"]);

  platform.deployed = old;
  expect(await tasksOfNewRun(old, "changed")).toEqual(["a", "go"]);
  expect(await tasksOfNewRun(deploy(["a", "b"], "changed"), "changed")).toEqual(["a", "b", "go"]);
  expect(startsOf("changed")).toBe(4);
});

test("a deploy that leaves a DAG as it was does not restart its object", async () => {
  await tasksOfNewRun(deploy(["a"], "same"), "same");
  await tasksOfNewRun(deploy(["a"], "same"), "same");
  expect(startsOf("same")).toBe(1);
});

test("triggers that arrive together restart the object once, and each makes one run of the new graph", async () => {
  await tasksOfNewRun(deploy([], "crowded"), "crowded");
  const latest = deploy(["a"], "crowded");
  const graphs = await Promise.all(Array.from({ length: 20 }, () => tasksOfNewRun(latest, "crowded")));
  expect(graphs).toEqual(Array.from({ length: 20 }, () => ["a", "go"]));
  expect(startsOf("crowded")).toBe(2);
  expect(await callDag("crowded", "getStatus", null)).toMatchObject({ activeRuns: 21 });
});

test("a caller that waits for a run outlasts the restart", async () => {
  await deploy([], "awaited").client(env).trigger("awaited", { runId: "r" });
  const ended = callDag("awaited", "getRun", { runId: "r", waitMs: 50_000 });
  await callDag("awaited", "getStatus", null);
  await deploy(["a"], "awaited").client(env).sendEvent("awaited", "r", "go", null);
  expect(await ended).toMatchObject({ state: "success" });
  expect(startsOf("awaited")).toBe(2);
});

test("an old caller is served by the new code, and restarts the object ever more rarely", async () => {
  const old = version(["old"], ["gradual"]);
  const latest = deploy([], "gradual");
  let nowMs = Date.now();
  vi.spyOn(Date, "now").mockImplementation(() => nowMs);
  await latest.client(env).trigger("gradual", { runId: "r" });
  for (let second = 0; second < 60; second++, nowMs += 1_000)
    for (const caller of [old, latest]) await caller.client(env).getRun("gradual", "r");
  // At 0, 2, 10 and 42 seconds.
  expect(startsOf("gradual")).toBe(1 + 4);
  expect(await tasksOfNewRun(old, "gradual")).toEqual(["go"]);

  // The old caller's pause does not hold up a third version.
  expect(await tasksOfNewRun(deploy(["c"], "gradual"), "gradual")).toEqual(["c", "go"]);
});

test("the cron trigger brings a scheduled DAG's object up to date, though its schedule is the same", async () => {
  // No DAG's turn in the sweep.
  const scheduledTime = Math.floor(Date.now() / 600_000) * 600_000 - 60_000;
  const old = deploy([], "scheduled");
  await old.scheduled({ scheduledTime }, env);
  await callDag("scheduled", "syncHistory", null);
  await old.scheduled({ scheduledTime }, env);

  await deploy(["a"], "scheduled").scheduled({ scheduledTime }, env);
  await callDag("scheduled", "trigger", { runs: [{ runId: "r", params: "{}" }], trigger: "code", actor: "test" });
  expect(await tasksOf("scheduled", "r")).toEqual(["a", "go"]);
});

/** Starts a yearly DAG's object, and moves the clock to its next tick. Returns the id of that tick's run. */
async function reachTick(dagId: string) {
  deploy([], dagId);
  const { nextTickMs } = await callDag(dagId, "getStatus", null);
  await callDag(dagId, "syncHistory", null);
  vi.spyOn(Date, "now").mockReturnValue(nextTickMs!);
  return tickRunId(nextTickMs!);
}

test.for(["alarm", "call"])(
  "a tick that a busy object's %s makes just after a deploy has the new graph",
  async (by) => {
    const dagId = `scheduled-${by}`;
    const runId = await reachTick(dagId);
    deploy(["a"], dagId);
    const { BIDE_DAG } = env as unknown as Bindings;
    if (by === "alarm")
      await expect(runDurableObjectAlarm(BIDE_DAG.getByName(dagId))).rejects.toThrow("Bide restarted");
    await callDag(dagId, "getStatus", null);
    expect(await tasksOf(dagId, runId)).toEqual(["a", "go"]);
    expect(startsOf(dagId)).toBe(2);
  },
);

test("without a deploy a tick restarts nothing, and between ticks nothing is asked", async () => {
  const runId = await reachTick("scheduled-same");
  expect(startsOf("$code/scheduled-same")).toBe(0);
  await callDag("scheduled-same", "getStatus", null);
  expect(await tasksOf("scheduled-same", runId)).toEqual(["go"]);
  expect([startsOf("scheduled-same"), startsOf("$code/scheduled-same")]).toEqual([1, 1]);
});

test("a consumer of the new code brings a busy object up to date", async () => {
  deploy(["a"], "busy");
  await callDag("busy", "getStatus", null);
  deploy(["a", "b"], "busy");
  const start = (runId: string) =>
    callDag("busy", "trigger", { runs: [{ runId, params: "{}" }], trigger: "code", actor: "test" });
  await start("first");
  const address = { runId: "first", taskId: "a", mapIndex: -1 };
  await expect.poll(async () => (await callDag("busy", "getInstance", address)).instance.state).toBe("success");
  await start("second");
  expect(await tasksOf("busy", "second")).toEqual(["a", "b", "go"]);
});
