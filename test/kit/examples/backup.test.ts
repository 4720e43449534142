import { createTestKit } from "bide/testing";
import { expect, test } from "vitest";
import { backup } from "../../../examples/dags/backup.ts";
import { fakeServices, serviceUrls } from "./fake-services.ts";

/** An export takes 20 minutes, and a repeated key gets the same job. The first `failures` of "users" fail. */
async function startBackup(failures: number) {
  const kit = createTestKit({ dags: [backup], env: serviceUrls });
  const jobs = new Map<string, { database: string; doneAt: number; fails: boolean }>();
  const services = fakeServices({
    "POST /replicas": () => ({ databases: ["orders", "users"] }),
    "POST /exports": (_url, { body, key = "" }) => {
      const { database } = body as { database: string };
      if (!jobs.has(key))
        jobs.set(key, { database, doneAt: +kit.now + 1_200_000, fails: database === "users" && failures-- > 0 });
      return { id: key };
    },
    "/exports": ({ searchParams }) => {
      const { database, doneAt, fails } = jobs.get(searchParams.get("id")!)!;
      if (+kit.now < doneAt) return { status: "running" };
      return fails ? { status: "failed", reason: "Disk full" } : { status: "done", url: `https://r2.test/${database}` };
    },
  });
  const run = await kit.trigger(backup, { runId: "night" });
  return { run, jobs, posted: services.posted };
}

test("each export is submitted once, a failed job is submitted anew, and the replica goes last", async () => {
  const { run, jobs, posted } = await startBackup(1);
  expect((await run.task("export", 0)).waitingOn?.step).toBe("ready");
  expect(posted("/replicas/remove")).toEqual([]);
  expect((await run.finish()).state).toBe("success");
  expect((await run.task("export")).output).toEqual(["https://r2.test/orders", "https://r2.test/users"]);
  expect([jobs.size, posted("/exports").length, posted("/replicas/remove")]).toEqual([3, 3, [{ name: "night" }]]);
});

test.each(["failed", "cancelled"])("the replica of a %s run is removed", async (state) => {
  const { run, posted } = await startBackup(Infinity);
  if (state === "cancelled") await run.cancel();
  expect([(await run.finish()).state, posted("/replicas/remove")]).toEqual([state, [{ name: "night" }]]);
});

test("a clear of the failed export makes a new replica, and removes that too", async () => {
  const { run, posted } = await startBackup(3);
  expect((await run.finish()).state).toBe("failed");
  await run.clear({ onlyFailed: true });
  expect((await run.finish()).state).toBe("success");
  expect([posted("/replicas").length, posted("/replicas/remove").length]).toEqual([2, 2]);
});
