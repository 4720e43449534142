import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { Deployment, gate } from "./deployment.ts";

describe.each([
  { name: "with runners", maxRunners: undefined },
  { name: "on the queue alone", maxRunners: 0 },
])("$name", ({ maxRunners }) => {
  const bide = new Deployment("spine");
  beforeAll(() => bide.start({ maxRunners }).then(() => () => bide.remove()));
  afterAll(async () => {
    const places = await bide.sql<{ ran_on: string }>("select distinct ran_on from tries where ran_on is not null");
    expect(maxRunners === 0 ? ["queue"] : ["queue", "runner"]).toEqual(
      expect.arrayContaining(places.map((row) => row.ran_on)),
    );
  });

  test.for(["timeout", "cancel"])("after a %s, a task's finally block can still make its calls", async (limit) => {
    const flush = gate();
    bide.answers.locking = ({ from }) => (from === "flush" ? flush.answer : "succeed");
    const calls = (from: string) => bide.callsOf({ dagId: "locking", runId: limit, from });
    await bide.client.trigger("locking", { runId: limit, params: { limit } });
    await expect.poll(() => calls("lock")).toHaveLength(1);
    if (limit === "cancel") await bide.client.cancelRun("locking", limit);
    await expect.poll(() => calls("flush")).toHaveLength(1);
    // History follows half a second behind, by when the consumer has long had nothing left to do.
    await expect
      .poll(() => bide.sql(`select 1 from runs where run_id = '${limit}' and ended_at not null`))
      .toHaveLength(1);
    flush.open();
    await expect.poll(() => calls("unlock")).toHaveLength(1);
  });

  test("a task that is always busy is rescheduled twice in each of its two tries, then fails", async () => {
    bide.answers.cluster = ({ from }) => (from === "run" ? "busy" : "succeed");
    expect(await bide.run("cluster", "r")).toMatchObject({ state: "failed" });
    expect(bide.callsOf({ dagId: "cluster" }).map((call) => `${call.tryNumber}.${call.rescheduleCount}`)).toEqual([
      "1.0",
      "1.1",
      "1.2",
      "2.0",
      "2.1",
      "2.2",
    ]);

    const reason = "Reschedule limit reached (maxReschedules=2): cluster full";
    await expect
      .poll(() => bide.sql("select try_number, retry_reason from tries where dag_id = 'cluster' order by 1"))
      .toEqual([
        { try_number: 1, retry_reason: reason },
        { try_number: 2, retry_reason: reason },
      ]);
    expect(await bide.sql("select try_number, count, source, reason from reschedules order by token")).toEqual(
      [1, 2].flatMap((try_number) =>
        [1, 2].map((count) => ({ try_number, count, source: "policy", reason: "cluster full" })),
      ),
    );
    expect((await bide.client.listTries("cluster", "r", "submit")).items).toMatchObject([
      { tryNumber: 1, retryReason: reason, rescheduleCount: 2 },
      { tryNumber: 2, retryReason: reason, rescheduleCount: 2, state: "failed" },
    ]);
    expect((await bide.client.listReschedules("cluster", "r", "submit")).items).toHaveLength(4);

    await expect.poll(() => bide.callsOf({ from: "onFailure" })).toHaveLength(1);
    expect(bide.callsOf({ from: "onRetry" })).toMatchObject([{ tryNumber: 1 }]);
  });

  test("two failures open the circuit, the third run skips the task, and a reset closes it", async () => {
    const { client } = bide;
    bide.answers.guarded = () => "throw";
    for (const runId of ["1", "2"]) expect(await bide.run("guarded", runId)).toMatchObject({ state: "failed" });

    expect(await bide.run("guarded", "3")).toMatchObject({ state: "degraded" });
    expect(await client.getTaskInstance("guarded", "3", "call")).toMatchObject({
      state: "skipped",
      note: expect.stringMatching(/^Circuit open: /),
    });
    expect(bide.callsOf({ dagId: "guarded" }).map((call) => call.runId)).toEqual(["1", "2"]);

    const open = { dagId: "guarded", taskId: "call", state: "open", failureCount: 2, maxFailures: 2 };
    expect(await client.getCircuit("guarded", "call")).toMatchObject(open);
    expect((await client.listCircuits({ dagId: "guarded" })).items).toMatchObject([open]);
    await expect.poll(async () => (await client.listCircuits()).items).toContainEqual(expect.objectContaining(open));

    expect(await client.resetCircuit("guarded", "call")).toMatchObject({ state: "closed", failureCount: 0 });
    delete bide.answers.guarded;
    expect(await bide.run("guarded", "4")).toMatchObject({ state: "success" });
  });

  test("left alone, an open circuit recovers after its resetDelay", async () => {
    const circuit = () => bide.client.getCircuit("recovering", "call");
    bide.answers.recovering = ({ runId }) => (runId === "probe" ? "succeed" : "throw");
    for (const runId of ["1", "2"]) await bide.run("recovering", runId);
    const { openedAt, resetAfter } = await circuit();
    expect(Date.parse(resetAfter!) - Date.parse(openedAt!)).toBe(500);

    await expect.poll(circuit).toMatchObject({ state: "half_open" });
    expect(await bide.run("recovering", "probe")).toMatchObject({ state: "success" });
    expect(await circuit()).toMatchObject({ state: "closed", failureCount: 0 });
  });
});

test("a task that sleeps holds up no other run, of its own DAG or another", async () => {
  const bide = await new Deployment("spine").start();
  onTestFinished(() => bide.remove());
  const sleep = gate();
  bide.answers.slow = ({ runId }) => (runId === "sleeper" ? sleep.answer : "succeed");
  await bide.client.trigger("slow", { runId: "sleeper" });
  await expect.poll(() => bide.calls).toHaveLength(1);

  expect(await Promise.all([bide.run("other"), bide.run("slow")])).toMatchObject([
    { state: "success" },
    { state: "success" },
  ]);
  expect(await bide.taskStates("slow", "sleeper")).toEqual({ first: "running", second: "pending" });
  sleep.open();
  expect(await bide.ended("slow", "sleeper")).toMatchObject({ state: "success" });
});
