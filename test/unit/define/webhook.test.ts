import { createHash, createHmac } from "node:crypto";
import { Webhook } from "standardwebhooks";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { dag } from "../../../src/define/dag/dag.ts";
import { signWebhook } from "../../../src/define/webhooks/schemes.ts";

const nowMs = Date.parse("2027-01-01T00:00:00Z");
const [SECRET, OLD, OTHER] = ["current", "earlier", "stranger"].map((word) => `whsec_${btoa(word.repeat(4))}`);
const BODY = '{"id": "evt_1", "name":"Zoë"}';
const hex = (secret, text) => createHmac("sha256", secret).update(text).digest("hex");

/** Each sender's spec, written without the code under test. */
const senders = {
  standard: (secret, body, atMs) => ({
    "webhook-id": "msg_1",
    "webhook-timestamp": String(atMs / 1000),
    "webhook-signature": new Webhook(secret).sign("msg_1", new Date(atMs), body),
  }),
  github: (secret, body) => ({ "x-github-delivery": "msg_1", "x-hub-signature-256": `sha256=${hex(secret, body)}` }),
  stripe: (secret, body, atMs) => ({
    "stripe-signature": `t=${atMs / 1000},v1=${hex(secret, `${atMs / 1000}.${body}`)}`,
  }),
};

function receive(
  scheme,
  { body = BODY, headers = senders[scheme]?.(SECRET, body, nowMs), env = { SECRET, OLD }, params, ...options } = {},
) {
  const secret = scheme === "custom" ? undefined : (vars) => [vars.SECRET, vars.OLD];
  const { webhook } = dag("d", { params, webhook: { scheme, secret, ...options } }).definition;
  return webhook.receive({ body: Buffer.from(body), headers: new Headers(headers), env, nowMs });
}

const refusal = (cause) => ({ type: "refused", reason: expect.stringContaining(cause) });
const bodyHash = createHash("sha256").update(BODY).digest("hex");

describe.each([
  ["standard", "msg_1"],
  ["github", bodyHash],
  ["stripe", "evt_1"],
])("%s", (scheme, id) => {
  const signedBy = (secret) => senders[scheme](secret, BODY, nowMs);

  test("takes either secret, and finds the id in signed bytes", async () => {
    for (const secret of [SECRET, OLD]) {
      const headers = { ...signedBy(secret), "x-github-delivery": secret.slice(6, 12) };
      expect(await receive(scheme, { headers })).toEqual({
        type: "delivery",
        id,
        params: '{"id":"evt_1","name":"Zoë"}',
      });
    }
  });

  test("refuses another secret, a changed byte and no signature", async () => {
    expect(await receive(scheme, { headers: signedBy(OTHER) })).toEqual(refusal("does not match"));
    expect(await receive(scheme, { headers: signedBy(SECRET), body: BODY.replace("1", "2") })).toEqual(
      refusal("does not match"),
    );
    expect(await receive(scheme, { headers: {} })).toEqual(refusal("header is missing"));
  });

  test.each([{}, { SECRET: "" }, { SECRET: " \n" }])("refuses everything with the secrets %j", async (env) => {
    expect(await receive(scheme, { env })).toEqual(refusal("secret is not set"));
  });

  test("signWebhook signs as the sender does", async () => {
    expect(await signWebhook(scheme, { secret: SECRET, body: BODY, id: "msg_1", nowMs })).toEqual(signedBy(SECRET));
  });
});

test.each(["standard", "stripe"])("%s refuses a timestamp outside the tolerance", async (scheme) => {
  const sentAt = (seconds, options) =>
    receive(scheme, { headers: senders[scheme](SECRET, BODY, nowMs + seconds * 1000), ...options });
  expect((await sentAt(-300)).type).toBe("delivery");
  expect(await sentAt(-301)).toEqual(refusal("more than 5m from now"));
  expect(await sentAt(301)).toEqual(refusal("more than 5m from now"));
  expect((await sentAt(-301, { tolerance: "1h" })).type).toBe("delivery");
});

test("one good signature among several is enough, if it is v1", async () => {
  const standard = senders.standard(SECRET, BODY, nowMs);
  const several = { ...standard, "webhook-signature": `v1,AAAA v1a,BBBB ${standard["webhook-signature"]}` };
  expect((await receive("standard", { headers: several })).type).toBe("delivery");
  const stripe = senders.stripe(SECRET, BODY, nowMs)["stripe-signature"];
  expect((await receive("stripe", { headers: { "stripe-signature": stripe.replace("v1=", "v1=00,v1=") } })).type).toBe(
    "delivery",
  );
  expect((await receive("stripe", { headers: { "stripe-signature": stripe.replace("v1=", "v0=") } })).type).toBe(
    "refused",
  );
});

test("a secret that is not base64 says so, and leaves the other working", async () => {
  expect(await receive("standard", { env: { SECRET: "not base64!" } })).toEqual(refusal("must be base64"));
  expect((await receive("standard", { env: { SECRET: "not base64!", OLD: SECRET } })).type).toBe("delivery");
});

test("GitHub's ping starts nothing, and its form encoding is read", async () => {
  const headers = { ...senders.github(SECRET, BODY), "x-github-event": "ping" };
  expect(await receive("github", { headers })).toEqual({ type: "ignored" });
  expect((await receive("github", { body: new URLSearchParams({ payload: '{"a": 1}' }).toString() })).params).toBe(
    '{"a":1}',
  );
});

test("filter, map and key", async () => {
  const options = {
    params: z.object({ who: z.string(), shop: z.int().default(7) }),
    map: ({ body }) => ({ who: body.name, extra: 1 }),
    key: ({ params }) => params.shop,
  };
  expect(await receive("standard", options)).toMatchObject({ params: '{"who":"Zoë","extra":1}', key: "7" });
  expect(await receive("standard", { ...options, filter: async () => false })).toEqual({ type: "ignored" });
});

test.each([
  [{ body: "{oops" }, "body is not JSON"],
  [{ params: z.object({ cents: z.int() }) }, "Invalid params"],
  [{ map: ({ env }) => Promise.reject(new Error(`bad ${env.SECRET}`)) }, "map threw on this body: bad ***"],
  [{ key: () => "k".repeat(201) }, "key must be 1 to 200 characters"],
])("an authentic but unusable delivery is a Refusal (%#)", async (options, cause) => {
  await expect(receive("standard", options)).rejects.toMatchObject({
    kind: "invalid",
    message: expect.stringContaining(cause),
  });
});

test("a body with a BOM is read", async () => {
  expect((await receive("standard", { body: '\uFEFF{"a":1}' })).params).toBe('{"a":1}');
});

test("a custom check accepts only with true or an id", async () => {
  const answer = (verify) => receive("custom", { verify });
  expect((await answer(() => true)).id).toBe(bodyHash);
  expect((await answer(async () => ({ id: "own-1" }))).id).toBe("own-1");
  expect((await answer(() => ({ id: "a/b c" }))).id).toMatch(/^[\da-f]{64}$/);
  for (const verify of [
    () => false,
    () => undefined,
    () => "false",
    () => ({}),
    () => Promise.reject(new Error("no")),
  ]) {
    expect((await answer(verify)).type).toBe("refused");
  }
});
