import { createExecutionContext } from "cloudflare:test";
import { env as workerEnv } from "cloudflare:workers";
import { expect } from "vitest";
import { routes } from "../../../src/contract/routes/index.ts";
import type { Route } from "../../../src/contract/routes/route.ts";
import { problemView } from "../../../src/contract/views/common.ts";
import { type Client, createClient, ProblemError } from "../../../src/client/index.ts";
import { TEST_TOKEN } from "../../support/bindings.ts";
import { SECRETS } from "./dags.ts";
import scheduler from "./worker.ts";

export const ORIGIN = "https://bide.test";

export const TOKENS = {
  operator: TEST_TOKEN,
  viewer: "viewer-token-0123456789abcdef",
  trigger: "trigger-token-0123456789abcdef",
  onCall: "named-operator-token-0123456789",
};

export const env: any = {
  ...workerEnv,
  ...SECRETS,
  BIDE_VIEWER_TOKEN: TOKENS.viewer,
  BIDE_TRIGGER_TOKEN_CI: TOKENS.trigger,
  BIDE_OPERATOR_TOKEN_ON_CALL: TOKENS.onCall,
};

const patterns = Object.values<Route>(routes).map((route) => ({
  route,
  path: new RegExp(`^${route.path.replaceAll(/\{\w+\}/g, "[^/]+")}$`),
}));

/** Fails on an answer that the OpenAPI document does not describe, also for one extra field. */
async function expectDocumented(request: Request, response: Response) {
  const { pathname } = new URL(request.url);
  const route = patterns.find((each) => each.route.method === request.method && each.path.test(pathname))?.route;
  if (response.status >= 400) {
    expect(response.headers.get("content-type")).toBe("application/problem+json");
    expect(problemView.parse(await response.json()).status).toBe(response.status);
  } else if (route?.response) {
    expect(Object.keys(route.statuses ?? { 200: "" })).toContain(String(response.status));
    const body = await response.json();
    expect(route.response.parse(body)).toEqual(body);
  }
}

export async function serve(url: string, init?: RequestInit, bindings = env): Promise<Response> {
  const request = new Request(new URL(url, ORIGIN), init);
  const response = await scheduler.fetch(request as any, bindings, createExecutionContext());
  await expectDocumented(request, response.clone());
  return response;
}

export const bearer = (token = TOKENS.operator) => ({ authorization: `Bearer ${token}` });

/** A request under /api/v1 as the operator. A body that is not text or bytes is sent as JSON. */
export async function send(method: string, path: string, body?: unknown, bindings = env) {
  const isRaw = typeof body === "string" || body instanceof Uint8Array || body instanceof ReadableStream;
  const init = { method, headers: bearer(), body: isRaw ? (body as BodyInit) : JSON.stringify(body) };
  const response = await serve(`/api/v1${path}`, init, bindings);
  const isJson = response.headers.get("content-type")?.includes("json");
  return { status: response.status, body: (isJson ? await response.json() : await response.text()) as any };
}

export const clientWith = (token: string, bindings = env): Client =>
  createClient({ baseUrl: ORIGIN, token, fetch: (url, init) => serve(url, init, bindings) });

export const api = clientWith(TOKENS.operator);

export const WAIT = { wait: "50s" };

export const runToEnd = (dagId: string, runId?: string, params?: unknown) =>
  api.trigger(dagId, { runId, params }, WAIT);

/** The status and detail of a refusal, as one line. */
export async function refusal(request: Promise<unknown>): Promise<string> {
  const error = await request.then(
    () => "not refused",
    (reason: unknown) => reason,
  );
  if (!(error instanceof ProblemError)) throw new Error(`Expected a problem, but got: ${String(error)}`);
  return `${error.status} ${error.message}`;
}

export async function taskStates(dagId: string, runId: string) {
  const { items } = await api.listTaskInstances(dagId, runId);
  return Object.fromEntries(items.map(({ taskId, state }) => [taskId, state]));
}

export async function allPages<Item>(list: (cursor?: string) => Promise<{ items: Item[]; nextCursor: string | null }>) {
  const items: Item[] = [];
  let cursor: string | undefined;
  do {
    const page = await list(cursor);
    items.push(...page.items);
    cursor = page.nextCursor ?? undefined;
  } while (cursor);
  return items;
}
