import { exportJWK, generateKeyPair, SignJWT } from "jose";
import { afterEach, describe, expect, test, vi } from "vitest";
import { api, bearer, clientWith, env, ORIGIN, refusal, serve, TOKENS } from "./support.ts";

const OPEN_TO_ANYONE = ["health", "receiveEvent", "receiveWebhook", "signIn", "signOut"];
const OPEN_TO_TRIGGERS = ["getOpenApi", "getRun", "me", "trigger", "triggerBatch", "updateAsset"];

afterEach(() => {
  vi.restoreAllMocks();
  vi.useRealTimers();
});

test("every route of the OpenAPI document lets in its roles and nobody else", async () => {
  const { paths } = (await api.openApi()) as any;
  const open = [];
  for (const [path, operations] of Object.entries<any>(paths)) {
    for (const [method, { operationId, security }] of Object.entries<any>(operations)) {
      if (security.length === 0) {
        open.push(operationId);
        continue;
      }
      // The unknown parameter stops a request that gets in with a 400, before it does anything.
      const url = `${path.replaceAll(/\{\w+\}/g, "x")}?unknown=1`;
      const status = async (headers = {}) => (await serve(url, { method: method.toUpperCase(), headers })).status;
      expect({
        operationId,
        none: await status(),
        wrong: await status(bearer(`${TOKENS.operator.slice(0, -1)}x`)),
        viewer: await status(bearer(TOKENS.viewer)),
        trigger: await status(bearer(TOKENS.trigger)),
        operator: await status(bearer(TOKENS.operator)),
      }).toEqual({
        operationId,
        none: 401,
        wrong: 401,
        viewer: method === "get" && operationId !== "diagnostics" ? 400 : 403,
        trigger: OPEN_TO_TRIGGERS.includes(operationId) ? 400 : 403,
        operator: 400,
      });
    }
  }
  expect(open.sort((a, b) => a.localeCompare(b))).toEqual(OPEN_TO_ANYONE);
});

test("a token gives its name to the runs that it starts", async () => {
  const ci = clientWith(TOKENS.trigger);
  expect(await ci.me()).toEqual({ actor: "ci", role: "trigger", via: "token" });
  expect((await ci.trigger("greet")).triggeredBy).toBe("ci");
  expect(await refusal(ci.listDags())).toBe(
    '403 This needs the role viewer or operator, and "ci" has the role trigger.',
  );
});

test("the scheme's letter case and a secret's line end do not matter", async () => {
  const pasted = { ...env, BIDE_TOKEN: `${TOKENS.operator}\n` };
  expect((await serve("/api/v1/me", { headers: { authorization: `bearer ${TOKENS.operator}` } }, pasted)).status).toBe(
    200,
  );
});

test("with no token set the API is closed, and says how to set one", async () => {
  const closed = Object.fromEntries(
    Object.entries(env).map(([name, value]) => [name, /TOKEN/.test(name) ? " " : value]),
  );
  for (const token of ["", "undefined"]) {
    expect(await refusal(clientWith(token, closed).listDags())).toMatch(/^401 .*wrangler secret put BIDE_TOKEN/);
    expect(await refusal(clientWith(token, closed).signIn(token))).toMatch(/^401/);
  }
  expect((await serve("/healthz", {}, closed)).status).toBe(200);
});

describe("the session cookie", () => {
  const signIn = (token: string, headers = {}) =>
    serve("/api/v1/session", { method: "POST", body: JSON.stringify({ token }), headers });
  const cookieFor = async (token: string) => (await signIn(token)).headers.get("set-cookie")!.split(";")[0]!;
  const me = (cookie: string, bindings = env) => serve("/api/v1/me", { headers: { cookie } }, bindings);

  test("is out of scripts' reach, holds no token, and keeps the token's role", async () => {
    const header = (await signIn(TOKENS.viewer)).headers.get("set-cookie");
    expect(header).toMatch(/; Path=\/; HttpOnly; Secure; SameSite=Strict$/);
    expect(header).not.toContain(TOKENS.viewer);
    expect(await (await me(await cookieFor(TOKENS.viewer))).json()).toEqual({
      actor: "viewer",
      role: "viewer",
      via: "cookie",
    });
    const refused = await signIn("wrong");
    expect([refused.status, refused.headers.get("set-cookie")]).toEqual([401, null]);
    const signedOut = await serve("/api/v1/session", { method: "DELETE" });
    expect(signedOut.headers.get("set-cookie")).toMatch(/^bide_session=; Max-Age=0/);
  });

  const signOut = (cookie: string, bindings = env) =>
    serve("/api/v1/session", { method: "DELETE", headers: { cookie } }, bindings);

  test("and every copy of it end with a sign-out, while other sessions of the token go on", async () => {
    vi.useFakeTimers({ toFake: ["Date"] });
    const [cookie, other] = [await cookieFor(TOKENS.operator), await cookieFor(TOKENS.operator)];
    expect((await me(cookie)).status).toBe(200);
    expect([(await signOut(cookie)).status, (await signOut(cookie)).status]).toEqual([204, 204]);
    // The last character of a signature has bits to spare.
    const respelled = cookie.slice(0, -1) + String.fromCharCode(cookie.charCodeAt(cookie.length - 1) + 1);
    for (const copy of [cookie, respelled, `${cookie}=`]) expect((await me(copy, { ...env })).status).toBe(401);
    expect((await me(other)).status).toBe(200);
  });

  test("is neither trusted nor dropped while D1 is down, and a token still works", async () => {
    vi.spyOn(console, "error").mockImplementation(() => {});
    const down = () => {
      throw new Error("D1_ERROR: Network connection lost.");
    };
    const bindings = { ...env, BIDE_DB: { prepare: down, batch: down } };
    const cookie = await cookieFor(TOKENS.operator);
    expect((await me(cookie, bindings)).status).toBe(503);
    const refused = await signOut(cookie, bindings);
    expect([refused.status, refused.headers.get("set-cookie")]).toEqual([503, null]);
    expect((await clientWith(TOKENS.operator, bindings).me()).role).toBe("operator");
    expect((await me(cookie)).status).toBe(200);
  });

  test("ends with its token, after a week, or when it is edited", async () => {
    const cookie = await cookieFor(TOKENS.viewer);
    expect((await me(cookie, { ...env, BIDE_VIEWER_TOKEN: "another-token-0123456789" })).status).toBe(401);
    const promoted = await new SignJWT({ sub: "BIDE_TOKEN" })
      .setProtectedHeader({ alg: "HS256" })
      .setExpirationTime("1h")
      .sign(new TextEncoder().encode(TOKENS.viewer));
    expect((await me(`bide_session=${promoted}`)).status).toBe(401);
    expect((await me("bide_session=nonsense")).status).toBe(401);
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 8 * 86_400_000 });
    expect((await me(cookie)).status).toBe(401);
  });

  test.each([
    [{ origin: ORIGIN }, 201],
    [{ "sec-fetch-site": "same-origin" }, 201],
    [{ origin: "https://elsewhere.test" }, 403],
    [{ origin: "null" }, 403],
    [{ "sec-fetch-site": "same-site", origin: "https://blog.bide.test" }, 403],
    [{ "sec-fetch-site": "cross-site" }, 403],
  ])("with %j gets %i", async (headers, status) => {
    const cookie = await cookieFor(TOKENS.operator);
    expect((await serve("/api/v1/dags/greet/runs", { method: "POST", headers: { ...headers, cookie } })).status).toBe(
      status,
    );
    expect((await signIn(TOKENS.operator, headers)).ok).toBe(status === 201);
  });
});

describe("Cloudflare Access", async () => {
  const issuer = "https://example-team.cloudflareaccess.com";
  const [team, stranger] = await Promise.all([generateKeyPair("RS256"), generateKeyPair("RS256")]);
  const keys = { keys: [{ ...(await exportJWK(team.publicKey)), kid: "current" }] };
  const settings = {
    BIDE_ACCESS_TEAM: "example-team",
    BIDE_ACCESS_AUD: "this-app",
    BIDE_ACCESS_OPERATORS: "Lead@example.com, @ops.example.com, deploy.access",
  };

  async function ask(claims: object, { key = team.privateKey, bindings = {}, headers = {}, keysUp = true } = {}) {
    vi.spyOn(globalThis, "fetch").mockImplementation(async (url) =>
      keysUp && url === `${issuer}/cdn-cgi/access/certs` ? Response.json(keys) : new Response(null, { status: 502 }),
    );
    const jwt = await new SignJWT({ iss: issuer, aud: ["this-app"], exp: Date.now() / 1000 + 600, ...claims })
      .setProtectedHeader({ alg: "RS256", kid: "current" })
      .sign(key);
    const init = { headers: { ...headers, "cf-access-jwt-assertion": jwt } };
    const response = await serve("/api/v1/me", init, { ...env, ...settings, ...bindings });
    return response.ok ? ((await response.json()) as any).role : response.status;
  }
  const lead = { email: "lead@example.com" };

  test("makes operators of those named, and viewers of the rest", async () => {
    expect(await ask(lead)).toBe("operator");
    expect(await ask(lead, { bindings: { BIDE_ACCESS_TEAM: `${issuer}/` } })).toBe("operator");
    expect(await ask({ email: "anyone@ops.example.com" })).toBe("operator");
    expect(await ask({ common_name: "deploy.access" })).toBe("operator");
    expect(await ask({ email: "anyone@not-ops.example.com" })).toBe("viewer");
  });

  test("refuses a JWT that is not this application's, or is not in date", async () => {
    expect(await ask(lead, { key: stranger.privateKey })).toBe(401);
    expect(await ask({ ...lead, aud: ["another-app"] })).toBe(401);
    expect(await ask({ ...lead, iss: "https://other-team.cloudflareaccess.com" })).toBe(401);
    expect(await ask({ ...lead, exp: 1 })).toBe(401);
    expect(await ask(lead, { bindings: { BIDE_ACCESS_AUD: undefined } })).toBe(401);
  });

  test("does not let another origin act, and is a 503 without the team's keys", async () => {
    expect(await ask(lead, { headers: { "sec-fetch-site": "cross-site" } })).toBe(403);
    expect(await ask(lead, { keysUp: false })).toBe(503);
  });
});
