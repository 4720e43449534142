// HTTP, the run client and the kit share their operations, so the same request must have the same outcome in each.
import { describe, expect, test } from "vitest";
import { createApp } from "../../../src/api/app.ts";
import { createClient } from "../../../src/client/index.ts";
import { resolveDefinitions, type SchedulerOptions } from "../../../src/define/scheduler/options.ts";
import { createRunClient } from "../../../src/operations/run-client.ts";
import { createTestKit } from "../../../src/testing/index.ts";
import { cloudflareRuntime } from "../../../src/worker/runtime.ts";
import { options, SECRETS } from "./dags.ts";
import { api, env, ORIGIN, TOKENS } from "./support.ts";

/** One way in, with a run of "late" that sleeps. Arguments are untyped, since many are wrong on purpose. */
interface Door {
  removeDags(): Promise<void>;
  trigger(run: any): Promise<unknown>;
  get(): Promise<{ state: string }>;
  task(mapIndex?: any): Promise<{ state: string }>;
  cancel(body?: any): Promise<{ state: string; note: string | null }>;
}

const NO_DAGS: SchedulerOptions = { dags: [] };

function httpClient(given: SchedulerOptions) {
  const app = createApp(resolveDefinitions(given), cloudflareRuntime);
  return createClient({
    baseUrl: ORIGIN,
    token: TOKENS.operator,
    fetch: async (url, init) => app.request(url, init, env),
  });
}

const runClient = (given: SchedulerOptions) => createRunClient(cloudflareRuntime(env), resolveDefinitions(given));

async function clientDoor(connect: typeof httpClient | typeof runClient): Promise<Door> {
  let client: any = connect(options);
  const { runId } = await client.trigger("late");
  return {
    async removeDags() {
      await expect.poll(async () => (await api.getDag("late")).stale).toBeUndefined();
      client = connect(NO_DAGS);
    },
    trigger: (run) => client.trigger("late", run),
    get: () => client.getRun("late", runId),
    task: (mapIndex) => client.getTaskInstance("late", runId, "nap", { mapIndex }),
    cancel: (body) => client.cancelRun("late", runId, body),
  };
}

async function kitDoor(): Promise<Door> {
  const kit = createTestKit({ ...options, env: SECRETS });
  const run = await kit.trigger("late");
  return {
    removeDags: () => kit.deploy(NO_DAGS),
    trigger: (given) => kit.trigger("late", given),
    get: () => run.get(),
    task: (mapIndex) => run.task("nap", mapIndex),
    cancel: async (body) => (await run.cancel(body)).run,
  };
}

describe.each([
  ["HTTP", () => clientDoor(httpClient)],
  ["the run client", () => clientDoor(runClient)],
  ["the kit", kitDoor],
])("through %s", (_, open) => {
  test("a removed DAG's run can be read and cancelled, and no new one starts", async () => {
    const door = await open();
    await door.removeDags();
    expect([(await door.get()).state, (await door.task()).state]).toEqual(["running", "waiting"]);
    expect((await door.cancel()).state).toBe("cancelled");
    await expect(door.trigger({})).rejects.toThrow('There is no DAG "late"');
  });

  test("a note is masked, and then cut to length", async () => {
    const { note } = await (await open()).cancel({ note: `${SECRETS.GITHUB_SECRET} ${"x".repeat(2_000)}` });
    expect(note).toBe(`${"*** ".padEnd(999, "x")}…`);
  });

  test("input is checked, in the same words", async () => {
    const door = await open();
    await expect(door.trigger({ parms: {} })).rejects.toThrow('unknown key "parms". Did you mean "params"?');
    await expect(door.trigger({ runId: 7 })).rejects.toThrow("runId: expected string, but got 7.");
    await expect(door.task(1.5)).rejects.toThrow("Invalid query: mapIndex: expected");
    await expect(door.cancel({ note: 7 })).rejects.toThrow("note: expected string, but got 7.");
    expect((await door.get()).state).toBe("running");
  });
});

test("an empty batch starts nothing and is no fault", async () => {
  expect(await api.triggerBatch("late", [])).toEqual({ items: [], created: 0 });
  expect(await runClient(options).triggerBatch("late", [])).toEqual([]);
});

describe("HTTP and the kit", () => {
  const messageOf = (call: Promise<unknown>) =>
    call.then(
      () => "not refused",
      (error: Error) => error.message,
    );

  test("refuse the same repairs, backfills and changes to guards", async () => {
    const kit = createTestKit(options);
    const [run, { runId }] = [await kit.trigger("late"), await api.trigger("late")];
    const range = { from: "2016-01-01", to: "2024-12-31" };
    const pairs: [any, (input: any) => Promise<unknown>, (input: any) => Promise<unknown>][] = [
      [{ taskIds: [] }, (body) => api.clearRun("late", runId, body), (body) => run.clear(body)],
      [{ taskId: "nap" }, (body) => api.clearRun("late", runId, body), (body) => run.clear(body)],
      ["running", (state) => api.markTask("late", runId, "nap", { state }), (state) => run.mark("nap", state)],
      [{ ...range, maxActiveRuns: 0 }, (body) => api.startBackfill("leap", body), (body) => kit.backfill("leap", body)],
      [
        { ...range, reprocess: "some" },
        (body) => api.startBackfill("leap", body),
        (body) => kit.backfill("leap", body),
      ],
      [-1, (slots) => api.resizePool("mail", slots), (slots) => kit.pool("mail").resize(slots)],
      [
        "k".repeat(201),
        (key) => api.getCircuit("tenants", "sync", { key }),
        (key) => kit.circuit("tenants", "sync", key).get(),
      ],
    ];
    for (const [input, overHttp, inKit] of pairs) {
      const refusal = await messageOf(overHttp(input));
      expect(refusal).toMatch(/^Invalid /);
      expect(await messageOf(inKit(input))).toBe(refusal);
    }
  });

  test("list a removed DAG's runs and mark their tasks, but clear none", async () => {
    const kit = createTestKit(options);
    const { runId } = await kit.trigger("late");
    await api.trigger("late", { runId });
    await expect.poll(async () => (await api.getDag("late")).stale).toBeUndefined();
    await kit.deploy(NO_DAGS);
    const [later, run] = [httpClient(NO_DAGS), kit.run("late", runId)];

    for (const runs of [(await later.listRuns({ dagId: "late" })).items, await kit.runs("late")]) {
      expect(runs).toContainEqual(expect.objectContaining({ runId }));
    }
    expect((await later.markTask("late", runId, "nap", { state: "skipped" })).changed).toEqual(
      (await run.mark("nap", "skipped")).changed,
    );
    await expect(later.clearRun("late", runId)).rejects.toThrow('There is no DAG "late"');
    await expect(run.clear()).rejects.toThrow('There is no DAG "late"');
  });
});
