// What reaches a deployment from outside with no token: webhooks, and events to minted URLs.
import { Refusal } from "../engine/kernel/refusal.ts";
import { parseExactJson } from "../engine/kernel/values/exact-numbers.ts";
import { encodeJson } from "../engine/kernel/values/json.ts";
import { ask, operations } from "../operations/index.ts";
import type { Scope } from "../operations/service.ts";

export interface TestWebhookRequest {
  body: string;
  headers?: Record<string, string>;
}

/** Gives the run's id, or null for a delivery that is ignored. */
export async function deliverWebhook(
  scope: Scope,
  dagId: string,
  { body, headers }: TestWebhookRequest,
): Promise<string | null> {
  const readBody = async (): Promise<Uint8Array> => new TextEncoder().encode(body);
  const receipt = await operations.receiveWebhook(scope, { dagId, headers: new Headers(headers), readBody });
  if ("refused" in receipt) throw new Refusal("forbidden", receipt.refused);
  return receipt.runId;
}

export function postEvent(scope: Scope, url: string, value: unknown): Promise<{ created: boolean }> {
  const parsed = URL.parse(url);
  const [route, dagId, runId, taskId] = parsed?.pathname.split("/").slice(-4).map(decodeURIComponent) ?? [];
  const key = parsed?.searchParams.get("key");
  if (route !== "events" || !dagId || !runId || !taskId || !key) {
    throw new Refusal("invalid", "postEvent() takes a URL that a task made with eventUrl().");
  }
  const posted = parseExactJson(encodeJson(value, "The event") ?? "null", "The event is not JSON", "quote");
  return ask(scope, "receiveEvent", {
    dagId,
    runId,
    taskId,
    query: { key, step: parsed?.searchParams.get("step") ?? undefined },
    body: posted,
  });
}
