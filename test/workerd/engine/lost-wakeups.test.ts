import { runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { expect, test, vi } from "vitest";
import type { ObjectStorage } from "../../../src/engine/kernel/runtime.ts";
import { Committer } from "../../../src/objects/committer.ts";
import { cloudflareRuntime, type Bindings } from "../../../src/worker/runtime.ts";
import { faults, scheduler } from "./worker.ts";

const { callDag } = cloudflareRuntime(env);
const { BIDE_DAG, BIDE_DB } = env as unknown as Bindings;

const trigger = (dagId: string, runId: string) =>
  callDag(dagId, "trigger", { runs: [{ runId, params: "{}" }], trigger: "code", actor: "test" });
const ended = (dagId: string, runId: string) => callDag(dagId, "getRun", { runId, waitMs: 50_000 });
const storedAlarm = (dagId: string) =>
  runInDurableObject(BIDE_DAG.getByName(dagId), (_, ctx) => ctx.storage.getAlarm());

/** Starts a run that needs an alarm to end, and has the platform give up on that alarm. */
async function strand(runId: string) {
  Object.assign(faults, { dropAlarms: true, alarmsDropped: 0 });
  await trigger("napping", runId);
  await expect.poll(async () => faults.alarmsDropped > 0 && (await storedAlarm("napping"))).toBeNull();
  faults.dropAlarms = false;
}

/** From history, since a call to the object could be what revives it. */
const stateInHistory = (runId: string) =>
  BIDE_DB.prepare("select state from runs where run_id = ?").bind(runId).first("state");

test("after a dropped alarm, new work revives the object", async () => {
  await strand("stranded");
  await trigger("napping", "new");
  expect(await Promise.all([ended("napping", "stranded"), ended("napping", "new")])).toMatchObject([
    { state: "success" },
    { state: "success" },
  ]);
});

test("after a dropped alarm, the cron trigger's sweep revives the object", async () => {
  await strand("swept");
  // More than once, since an object sets an overdue alarm again at most once a second.
  const afterSweep = async () => {
    for (let minute = 0; minute < 10; minute++)
      await scheduler.scheduled({ scheduledTime: Date.now() - minute * 60_000 }, env);
    return stateInHistory("swept");
  };
  await expect.poll(afterSweep).toBe("success");
});

test("a task with no retries whose queue message is lost runs, as try 1", async () => {
  faults.loseNextMessage = true;
  await trigger("once", "r");
  expect(await ended("once", "r")).toMatchObject({ state: "success" });
  expect(faults.loseNextMessage).toBe(false);
  const { instance } = await callDag("once", "getInstance", { runId: "r", taskId: "only", mapIndex: -1 });
  expect(instance).toMatchObject({ tryNumber: 1, output: "done", ranOn: "queue" });
});

test("an alarm that is wanted now, or earlier, is set at least 1 ms ahead", async () => {
  await runInDurableObject(BIDE_DAG.getByName("bare"), async (_, { storage }) => {
    const now = Date.now() + 60_000;
    const runtime = { ...cloudflareRuntime(env), now: () => now };
    for (const wantedAt of [now, now - 5_000]) {
      const setAlarm = vi.fn<ObjectStorage["setAlarm"]>();
      const bare = { getAlarm: () => storage.getAlarm(), transaction: storage.transactionSync.bind(storage), setAlarm };
      const committer = new Committer("bare", bare as unknown as ObjectStorage, runtime, {
        load: () => ({ now }),
        settle: () => wantedAt,
      });
      await committer.starting;
      committer.commit(() => {});
      expect(setAlarm.mock.calls).toEqual([[now + 1]]);
    }
  });
});
