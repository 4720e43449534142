import { createExecutionContext, waitOnExecutionContext } from "cloudflare:test";
import { expect, test } from "vitest";
import { createScheduler, signWebhook } from "../../../src/index.ts";
import { options, SECRETS } from "./dags.ts";
import { bearer, env, TOKENS } from "./support.ts";

/** Each request is the first of a new isolate, and has done its background work when this resolves. */
async function ask(url: string, init?: RequestInit): Promise<any> {
  const ctx = createExecutionContext();
  const response = await createScheduler(options).fetch(new Request(url, init) as any, { ...env }, ctx);
  await waitOnExecutionContext(ctx);
  return response.json();
}

const client = createScheduler(options).client(env);

async function mintedOrigin(dagId: string, runId?: string) {
  runId ??= (await client.trigger(dagId as never)).runId;
  const minted = async () => (await client.getTaskInstance(dagId as never, runId, "ask")).output;
  await expect.poll(minted).toContain("/events/");
  return new URL((await minted()) as string).origin;
}

async function deliverAt(origin: string, body: string) {
  const headers = await signWebhook("github", { secret: SECRETS.GITHUB_SECRET, body });
  return (await ask(`${origin}/hooks/review`, { method: "POST", body, headers })).runId as string;
}

test("only an operator moves the origin of event URLs, and a stranger never sets it", async () => {
  const elsewhere = "https://elsewhere.test";
  const askElsewhere = async () => {
    await ask(`${elsewhere}/healthz`);
    await ask(`${elsewhere}/api/v1/me`, { headers: bearer("wrong") });
    await ask(`${elsewhere}/api/v1/me`, { headers: bearer(TOKENS.viewer) });
    await ask(`${elsewhere}/hooks/review`, { method: "POST", body: "{}" });
  };

  await askElsewhere();
  const early = await client.trigger("approval");
  await expect
    .poll(async () => (await client.getTaskInstance("approval", early.runId, "ask")).error?.message)
    .toContain("Set the variable BIDE_URL");

  // While there is no address at all, a signed delivery gives one.
  const first = "https://first.test";
  expect(await mintedOrigin("review", await deliverAt(first, '{"pull":1}'))).toBe(first);

  await askElsewhere();
  await deliverAt(elsewhere, '{"pull":1}');
  expect(await mintedOrigin("review", await deliverAt(elsewhere, '{"pull":2}'))).toBe(first);
  const triggered = await ask(`${elsewhere}/api/v1/dags/approval/runs`, {
    method: "POST",
    headers: bearer(TOKENS.trigger),
  });
  expect(await mintedOrigin("approval", triggered.runId)).toBe(first);

  await ask("https://moved.test/api/v1/me", { headers: bearer() });
  expect([await mintedOrigin("approval"), await mintedOrigin("review")]).toEqual(Array(2).fill("https://moved.test"));
});
