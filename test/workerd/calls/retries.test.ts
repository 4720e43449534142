import { createExecutionContext } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { createScheduler, dag, signWebhook } from "bide";
import { afterEach, expect, test, vi } from "vitest";
import { Invocation } from "../../../src/consumer/invocation.ts";
import { resolveDefinitions } from "../../../src/define/scheduler/options.ts";
import type { HostStub } from "../../../src/worker/objects/caller.ts";
import { cloudflareRuntime, type Bindings } from "../../../src/worker/runtime.ts";
import { TEST_TOKEN } from "../../support/bindings.ts";
import { platform } from "./worker.ts";

const { BIDE_DAG } = env as unknown as Bindings;
const secret = "the sender's secret";
const hooked = dag("hooked", { webhook: { scheme: "github", secret: () => secret } });
hooked.waitForEvent("go", { timeout: "1h" });
const scheduler = (platform.deployed = createScheduler({ dags: [hooked] }));

const failure = (flags: object) => Object.assign(new Error("Network connection lost."), flags);

/** Bindings whose first calls reach the real object, and lose its answer to these errors. */
function losing(...errors: Error[]) {
  const inputs: unknown[] = [];
  const getByName = (name: string) => ({
    async call(command: string, input: string) {
      inputs.push(JSON.parse(input));
      const error = errors.shift();
      const sent = error ? JSON.stringify({ ...JSON.parse(input), waitMs: 0 }) : input;
      const answer = await (BIDE_DAG.getByName(name) as unknown as HostStub).call(command, sent);
      if (error) throw error;
      return answer;
    },
  });
  const bindings = { ...env, BIDE_DAG: { getByName, idFromName: (name: string) => BIDE_DAG.idFromName(name) } };
  const post = (path: string, body: string, headers: object = { authorization: `Bearer ${TEST_TOKEN}` }) => {
    const init = { method: "POST", body, headers: { "content-type": "application/json", ...headers } };
    return scheduler.fetch(new Request(`https://bide.test${path}`, init), bindings, createExecutionContext());
  };
  return { inputs, bindings, post, callDag: cloudflareRuntime(bindings).callDag };
}

const activeRuns = async () => (await cloudflareRuntime(env).callDag("hooked", "getStatus", null)).activeRuns;

afterEach(() => void vi.restoreAllMocks());

test("a webhook and a trigger outlast a retryable error, and each makes one run", async () => {
  const before = await activeRuns();
  const headers = { ...(await signWebhook("github", { secret, body: "{}" })), "x-github-delivery": "1" };
  const hook = losing(failure({ retryable: true }));
  expect((await hook.post("/hooks/hooked", "{}", headers)).status).toBe(202);
  const api = losing(failure({ retryable: true }), failure({ retryable: true }));
  expect((await api.post("/api/v1/dags/hooked/runs", "{}")).status).toBe(201);
  expect(await activeRuns()).toBe(before + 2);
});

test("a wait that is repeated is shorter by the time that has passed", async () => {
  await scheduler.client(env).trigger("hooked", { runId: "waited" });
  const { callDag, inputs } = losing(failure({ retryable: true }));
  const answer = callDag("hooked", "getRun", { runId: "waited", waitMs: 50_000 });
  vi.spyOn(Date, "now").mockReturnValue(Date.now() + 60_000);
  expect(await answer).toMatchObject({ runId: "waited" });
  expect(inputs).toMatchObject([{ waitMs: 50_000 }, { waitMs: 0 }]);
});

test.each([
  ["an overload", { retryable: true, overloaded: true }, 1],
  ["an error of the object's own code", { remote: true }, 1],
  ["a retryable error that stays", { retryable: true }, 4],
])("after %s, a trigger gives up", async (_, flags, calls) => {
  const { bindings, inputs } = losing(...Array.from({ length: 9 }, () => failure(flags)));
  await expect(scheduler.client(bindings).trigger("hooked")).rejects.toThrow("A Durable Object did not answer");
  expect(inputs).toHaveLength(calls);
});

test("a change that is not safe to repeat is sent once", async () => {
  await scheduler.client(env).trigger("hooked", { runId: "cleared" });
  const { callDag, inputs } = losing(failure({ retryable: true }));
  const input = { runId: "cleared", downstream: true, onlyFailed: false, dryRun: false, actor: "test" };
  await expect(callDag("hooked", "clear", input)).rejects.toThrow("Network connection lost.");
  expect(inputs).toHaveLength(1);
});

test.each([
  [{ overloaded: true }, 1],
  [{ retryable: true }, 3],
])("a consumer that meets %o makes %i of its three calls", async (flags, calls) => {
  const invocation = new Invocation(cloudflareRuntime(env), resolveDefinitions({ dags: [] }), "queue");
  const call = vi.fn(() => Promise.reject(failure(flags)));
  await expect(invocation.withRetries([1, 1], call)).rejects.toMatchObject(flags);
  expect(call).toHaveBeenCalledTimes(calls);
});

test("an object that is reached without a name says so", async () => {
  const nameless = BIDE_DAG.get(BIDE_DAG.newUniqueId()) as unknown as HostStub;
  await expect((async () => nameless.call("getStatus", "null"))()).rejects.toThrow("was reached without its name");
});
