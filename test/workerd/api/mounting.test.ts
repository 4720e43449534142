import { createExecutionContext } from "cloudflare:test";
import { exports } from "cloudflare:workers";
import { Hono } from "hono";
import { describe, expect, test } from "vitest";
import { createClient } from "../../../src/client/index.ts";
import { createScheduler, signWebhook } from "../../../src/index.ts";
import type { RunClient } from "../../../src/operations/run-client.ts";
import { options, SECRETS, type typedDags } from "./dags.ts";
import { env, ORIGIN, refusal, serve, TOKENS, WAIT } from "./support.ts";
import scheduler from "./worker.ts";

const FILES: Record<string, [string, string]> = {
  "/index.html": ['<head><base href="/"></head>', "text/html"],
  "/assets/app-1a2b.js": ["start()", "text/javascript"],
};

const BIDE_ASSETS = {
  async fetch(url: string) {
    const file = FILES[new URL(url).pathname];
    return file ? new Response(file[0], { headers: { "content-type": file[1] } }) : new Response(null, { status: 404 });
  },
};

describe("mounted under a path of the user's Hono app", () => {
  const mounted = createScheduler({ ...options, basePath: "/ops/bide" });
  const app = new Hono()
    .get("/", (c) => c.text("shop"))
    .all("/ops/bide/*", (c) => mounted.fetch(c.req.raw as any, c.env as any, c.executionCtx as any));
  const request = async (url: string, init?: RequestInit) =>
    app.fetch(new Request(new URL(url, ORIGIN), init), { ...env, BIDE_ASSETS }, createExecutionContext());
  const client = createClient({ baseUrl: `${ORIGIN}/ops/bide/`, token: TOKENS.operator, fetch: request });

  test("the API, its document and the cookie are under that path", async () => {
    expect(await (await request("/")).text()).toBe("shop");
    expect((await client.trigger("greet", {}, WAIT)).state).toBe("success");
    expect((await client.openApi()).servers).toEqual([{ url: "/ops/bide" }]);
    const signIn = await request("/ops/bide/api/v1/session", { method: "POST", body: `{"token":"${TOKENS.viewer}"}` });
    expect(signIn.headers.get("set-cookie")).toContain("Path=/ops/bide;");
  });

  test("so are webhooks and minted URLs", async () => {
    const { webhook } = await client.getDag("github");
    const headers = await signWebhook("github", { secret: SECRETS.GITHUB_SECRET, body: "{}" });
    expect((await request(webhook!.path, { method: "POST", body: "{}", headers })).status).toBe(202);

    const { runId } = await client.trigger("approval");
    const minted = async () => (await client.getTaskInstance("approval", runId, "ask")).output as string;
    await expect.poll(minted).toContain(`${ORIGIN}/ops/bide/events/`);
    expect((await request(await minted(), { method: "POST", body: '{"approved":true}' })).status).toBe(200);
  });

  test.each(["/ops/bide", "/ops/bide/", "/ops/bide/dags/greet/runs/v1.2"])(
    "%s is the dashboard's page",
    async (path) => {
      const page = await request(path);
      expect(await page.text()).toBe('<head><base href="/ops/bide/"></head>');
      expect(page.headers.get("content-security-policy")).toMatch(
        /^default-src 'self';(?!.*unsafe).*frame-ancestors 'none'/,
      );
      expect(page.headers.get("cache-control")).toBe("no-cache");
    },
  );

  test("built files are cached for good, and what is missing is no page", async () => {
    const file = await request("/ops/bide/assets/app-1a2b.js");
    expect([await file.text(), file.headers.get("content-type")]).toEqual(["start()", "text/javascript"]);
    expect(file.headers.get("cache-control")).toContain("immutable");
    expect((await request("/ops/bide/assets/old.js")).status).toBe(404);
    expect((await request("/ops/bide/api/v2/dags")).status).toBe(404);
  });

  test("a client with the wrong address is told so", async () => {
    const lost = createClient({ baseUrl: ORIGIN, fetch: request });
    expect(await refusal(lost.me())).toMatch(/^404 .*Check the address/);
  });
});

test("without assets, the dashboard's page says how to bind them", async () => {
  expect(await (await serve("/")).json()).toMatchObject({ status: 503, detail: expect.stringContaining("[assets]") });
});

describe.each<[string, () => RunClient<typeof typedDags>]>([
  ["in the Worker's own code", () => scheduler.client(env) as any],
  ["through a service binding", () => (exports as any).BideEntrypoint],
])("the run client %s", (_, connect) => {
  const failure = async (call: () => Promise<unknown>) => {
    try {
      return await call();
    } catch (error) {
      return (error as Error).message;
    }
  };

  test("starts runs and reads them", async () => {
    const client = connect();
    const run = await client.trigger("greet", { params: { name: "Ada" }, logicalDate: new Date(86_400_000), ...WAIT });
    expect(run).toMatchObject({ state: "success", trigger: "code", logicalDate: "1970-01-02T00:00:00.000Z" });
    expect((await client.getTaskInstance("greet", run.runId, "shout")).output).toBe("HELLO, ADA");

    const [approved, dropped] = await client.triggerBatch("approval", [{}, {}]);
    await client.sendEvent("approval", approved!.runId, "decide", { approved: true });
    expect((await client.getRun("approval", approved!.runId, WAIT)).state).toBe("success");
    expect((await client.cancelRun("approval", dropped!.runId)).state).toBe("cancelled");
  });

  test("refuses at run time what its types refuse", async () => {
    const client = connect();
    // @ts-expect-error No such DAG.
    expect(await failure(() => client.trigger("gret"))).toContain('Did you mean "greet"?');
    // @ts-expect-error This DAG's params have no default.
    expect(await failure(() => client.trigger("tenants"))).toContain("tenant");
    // @ts-expect-error A name is a string.
    expect(await failure(() => client.trigger("greet", { params: { name: 1 } }))).toContain("name");
  });
});
