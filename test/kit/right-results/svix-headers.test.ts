import { dag, signWebhook } from "bide";
import { beforeEach, expect, test } from "vitest";
import { kit, start } from "../features/support.ts";

const secret = "whsec_c2VjcmV0LWZvci10aGUtdGVzdHM=";
const body = '{"type":"user.created"}';

beforeEach(() => {
  const flow = dag("flow", { webhook: { scheme: "standard", secret: () => secret } });
  flow.task("call", { run: () => "done" });
  start([flow]);
});

async function signedAs(prefix: string, nowMs = +kit.now) {
  const headers = await signWebhook("standard", { secret, body, id: "msg_1", nowMs });
  return Object.fromEntries(Object.entries(headers).map(([name, value]) => [name.replace("webhook", prefix), value]));
}

test("a delivery with Svix's header names is accepted, and is the same one under the standard names", async () => {
  for (const prefix of ["svix", "webhook"]) await kit.webhook("flow", { body, headers: await signedAs(prefix) });
  expect(await kit.runs("flow")).toMatchObject([{ runId: "webhook__msg_1", state: "success" }]);
});

test("it is checked like any other", async () => {
  const headers = await signedAs("svix");
  await expect(kit.webhook("flow", { body: "{}", headers })).rejects.toThrow("does not match");
  await expect(kit.webhook("flow", { body, headers: await signedAs("svix", 0) })).rejects.toThrow("from now");
  await expect(kit.webhook("flow", { body, headers: { ...headers, "svix-id": "" } })).rejects.toThrow("svix-id header");
});

test("an unsigned id beside it does not make a second run", async () => {
  const run = await kit.webhook("flow", { body, headers: { ...(await signedAs("svix")), "webhook-id": "other" } });
  expect(run?.runId).toBe("webhook__msg_1");
});
