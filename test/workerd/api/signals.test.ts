import { describe, expect, test } from "vitest";
import { signWebhook } from "../../../src/index.ts";
import { SECRETS } from "./dags.ts";
import { api, clientWith, env, ORIGIN, refusal, send, serve, TOKENS, WAIT } from "./support.ts";

async function post(url: string, body: string, headers = {}, bindings = env) {
  const response = await serve(url, { method: "POST", body, headers }, bindings);
  return { status: response.status, body: (await response.json()) as any };
}

const countRuns = async (dagId: string) => (await api.listRuns({ dagId })).items.length;

describe.each([
  { scheme: "standard", secret: SECRETS.STANDARD_SECRET, body: '{"order":7,"extra":1}', params: { order: 7 } },
  { scheme: "github", secret: SECRETS.GITHUB_SECRET, body: '{"ref":"v7"}', params: { ref: "v7" } },
  {
    scheme: "stripe",
    secret: SECRETS.STRIPE_SECRET,
    body: '{"id":"evt_1","type":"invoice.paid","customer":"cus_7"}',
    params: { customer: "cus_7" },
  },
] as const)("a $scheme webhook", ({ scheme, secret, body, params }) => {
  const url = `/hooks/${scheme}`;

  test("sent twice at once, again after its run, then with one byte changed, makes one run", async () => {
    const headers = await signWebhook(scheme, { secret, body });
    const [first, second] = await Promise.all([post(url, body, headers), post(url, body, headers)]);
    expect(first).toEqual({ status: 202, body: { runId: expect.stringMatching(/^webhook__/) } });
    expect(second).toEqual(first);
    expect(await api.getRun(scheme, first.body.runId, WAIT)).toMatchObject({ state: "success", trigger: "webhook" });
    expect((await api.getTaskInstance(scheme, first.body.runId, "echo")).output).toEqual(params);

    expect(await post(`${url}?source=retry`, body, headers)).toEqual(first);
    expect((await post(url, body.replace("7", "8"), headers)).status).toBe(401);
    expect(await countRuns(scheme)).toBe(1);
  });

  test("is refused with no signature, with a token in its place, and while its secret is unset", async () => {
    const before = await countRuns(scheme);
    expect((await post(url, body)).status).toBe(401);
    expect((await post(url, body, { authorization: `Bearer ${TOKENS.operator}` })).status).toBe(401);
    const unset = { ...env, [`${scheme.toUpperCase()}_SECRET`]: undefined };
    expect(await post(url, body, await signWebhook(scheme, { secret, body }), unset)).toMatchObject({
      status: 401,
      body: { detail: expect.stringContaining("secret is not set") },
    });
    expect(await countRuns(scheme)).toBe(before);
  });
});

test("GitHub may send 25 MB, and no more", async () => {
  const github = async (bytes: number) => {
    const body = `${'{"ref":"large","commits":"'.padEnd(bytes - 2, "x")}"}`;
    return post("/hooks/github", body, await signWebhook("github", { secret: SECRETS.GITHUB_SECRET, body }));
  };
  const { body: receipt } = await github(25 * 2 ** 20);
  expect(await api.getRun("github", receipt.runId, WAIT)).toMatchObject({ state: "success", params: { ref: "large" } });
  expect((await github(25 * 2 ** 20 + 1)).status).toBe(413);
});

test("a stale, filtered, invalid or oversized delivery starts nothing", async () => {
  const before = [await countRuns("standard"), await countRuns("stripe")];
  const standard = async (body: string, nowMs?: number) =>
    post("/hooks/standard", body, await signWebhook("standard", { secret: SECRETS.STANDARD_SECRET, body, nowMs }));
  expect((await standard('{"order":1}', Date.now() - 3_600_000)).status).toBe(401);
  expect(await standard('{"order":"one"}')).toMatchObject({
    status: 400,
    body: { detail: expect.stringContaining("order") },
  });
  expect((await standard(" ".repeat(6 * 2 ** 20))).status).toBe(413);
  const body = '{"id":"evt_2","type":"ping"}';
  const headers = await signWebhook("stripe", { secret: SECRETS.STRIPE_SECRET, body });
  expect(await post("/hooks/stripe", body, headers)).toEqual({ status: 200, body: { runId: null } });
  expect([await countRuns("standard"), await countRuns("stripe")]).toEqual(before);
});

test("a stranger learns no DAG's name from a wrong one", async () => {
  const answers = [await post("/hooks/gret", "{}"), await post("/events/gret/run/task?key=k", "{}")];
  expect(answers.map(({ status }) => status)).toEqual([404, 404]);
  expect(JSON.stringify(answers)).not.toContain("greet");
  expect(await post("/hooks/greet", "{}")).toEqual(answers[0]);
});

test("an event is checked, recorded with its sender, and taken once", async () => {
  const { runId } = await api.trigger("approval");
  const decide = (value: unknown) => clientWith(TOKENS.onCall).sendEvent("approval", runId, "decide", value);
  expect(await refusal(decide({ approved: "yes" }))).toMatch(/^400 .*approved/);
  expect(await refusal(api.sendEvent("approval", runId, "ask", {}))).toMatch(/^400 .*waits for no event/);
  expect(await decide({ approved: true })).toEqual({ created: true });
  expect(await decide({ approved: true })).toEqual({ created: false });
  expect(await refusal(decide({ approved: false }))).toMatch(/^409/);
  await api.getRun("approval", runId, WAIT);
  expect(await api.getTaskInstance("approval", runId, "decide")).toMatchObject({
    output: { approved: true },
    sentBy: "on_call",
  });
});

test("a minted URL needs no token, and is good for its own run only", async () => {
  await api.triggerBatch("approval", [{ runId: "my run?" }, { runId: "other" }]);
  const minted = async () => (await api.getTaskInstance("approval", "my run?", "ask")).output as string;
  await expect.poll(minted).toContain(`${ORIGIN}/events/approval/my%20run%3F/decide?key=`);
  const url = await minted();
  const body = '{"approved":true}';
  expect((await post(url.replace(/key=.*/, "key=guess"), body)).status).toBe(403);
  expect((await post(url.replace(/key=.*/, "key="), body)).status).toBe(400);
  expect((await post(url.replace("my%20run%3F", "other"), body)).status).toBe(403);
  expect(await post(url, body)).toEqual({ status: 200, body: { created: true } });
  expect((await api.getRun("approval", "my run?", WAIT)).state).toBe("success");
});

test("a long id arrives as text by a webhook and an event URL, and the API refuses it", async () => {
  const body = '{"id":820982911946154508,"title":"Party🎉"}';
  const headers = await signWebhook("github", { secret: SECRETS.GITHUB_SECRET, body });
  const { runId } = (await post("/hooks/review", body, headers)).body;
  const exact = { id: "820982911946154508", title: "Party🎉" };
  expect(await api.getRun("review", runId)).toMatchObject({ params: exact, key: "Party\ufffd" });

  for (const path of ["runs", `runs/${runId}/events/verdict`]) {
    expect(await send("POST", `/dags/review/${path}`, `{"params":${body}}`)).toMatchObject({
      status: 400,
      body: { detail: expect.stringContaining("820982911946154508 is too large") },
    });
  }
  const minted = async () => (await api.getTaskInstance("review", runId, "ask")).output as string;
  await expect.poll(minted).toContain("/events/");
  expect((await post(await minted(), body)).status).toBe(200);
  await api.getRun("review", runId, WAIT);
  expect((await api.getTaskInstance("review", runId, "verdict")).output).toEqual(exact);
});

test("a delivery with Svix's header names is accepted", async () => {
  const body = '{"order":8}';
  const signed = await signWebhook("standard", { secret: SECRETS.STANDARD_SECRET, body, id: "msg_8" });
  const headers = Object.entries(signed).map(([name, value]) => [name.replace("webhook", "Svix"), value]);
  expect(await post("/hooks/standard", body, headers)).toEqual({ status: 202, body: { runId: "webhook__msg_8" } });
});

test("the client neither sends NaN as null nor trips over half an emoji", async () => {
  await expect(api.trigger("github", { params: { total: NaN } })).rejects.toThrow('"total" is NaN');
  expect(await refusal(api.getRun("github", "\ud83c"))).toMatch(/^404/);
});

describe("a body's encoding", () => {
  const latin1 = (text: string) => Uint8Array.from(text, (letter) => letter.charCodeAt(0));
  const utf8 = (text: string) => new TextEncoder().encode(text);
  const utf16 = (text: string, at: 0 | 1) =>
    Uint8Array.from(
      text.split("").flatMap((unit) => {
        const pair = [unit.charCodeAt(0) & 255, unit.charCodeAt(0) >> 8];
        return at === 0 ? pair : pair.toReversed();
      }),
    );

  async function deliver(body: Uint8Array, charset?: string) {
    const signature = await signWebhook("github", { secret: SECRETS.GITHUB_SECRET, body });
    const headers = { ...signature, "content-type": `application/json${charset ? `; charset=${charset}` : ""}` };
    const response = await serve("/hooks/github", { method: "POST", body, headers });
    return (await response.json()) as { runId: string; status?: number; detail?: string };
  }

  test.each<[string, Uint8Array, string | undefined, string]>([
    ["UTF-8 with a byte order mark", utf8('\ufeff{"ref":"Zoë"}'), undefined, "Zoë"],
    ["UTF-8 that is declared as Latin-1", utf8('{"ref":"Zoë"}'), "ISO-8859-1", "Zoë"],
    ["declared Latin-1", latin1('{"ref":"Zoë"}'), '"ISO-8859-1"', "Zoë"],
    ["declared Windows-1252", latin1('{"ref":"\x805"}'), "windows-1252", "€5"],
    ["declared UTF-16 with a mark", utf16('\ufeff{"ref":"Zoë"}', 1), "UTF-16", "Zoë"],
    ["declared UTF-16 with none", utf16('{"ref":"Zoe"}', 0), "utf-16", "Zoe"],
    ["a form", utf8("payload=%7B%22ref%22:%22Zo%C3%AB+%2B%22%7D&other=1"), undefined, "Zoë +"],
  ])("%s is read", async (_, body, charset, ref) => {
    const { runId } = await deliver(body, charset);
    expect((await api.getRun("github", runId, WAIT)).params).toEqual({ ref });
  });

  test.each<[string, Uint8Array, string?]>([
    ["Latin-1 that is not declared", latin1('{"ref":"Noël"}')],
    ["Latin-1 that is declared as UTF-8", latin1('{"ref":"Noël"}'), "utf-8"],
    ["Latin-1 that is declared as ASCII", latin1('{"ref":"Noël"}'), "us-ascii"],
    ["an unknown charset", latin1('{"ref":"Noël"}'), "klingon"],
    ["a form in Latin-1", utf8("payload=%7B%22ref%22:%22No%EBl%22%7D")],
  ])("%s is refused, and starts nothing", async (_, body, charset) => {
    const before = await countRuns("github");
    expect(await deliver(body, charset)).toMatchObject({ status: 400, detail: expect.stringContaining("not UTF-8") });
    expect(await countRuns("github")).toBe(before);
  });
});
