// What reaches a deployment from outside with no token: webhooks, and events to minted URLs.
import { parseExactJson } from "../engine/kernel/values/exact-numbers.ts";
import { encodeJson } from "../engine/kernel/values/json.ts";
import { Refusal } from "../engine/kernel/refusal.ts";
import type { DagDefinition } from "../define/definition.ts";
import { sendEvent } from "../operations/runs.ts";
import { receiveWebhook } from "../operations/webhooks.ts";
import type { Service } from "../operations/service.ts";

export interface TestWebhookRequest {
  body: string;
  headers?: Record<string, string>;
}

/** Gives the run's id, or null for a delivery that is ignored. */
export async function deliverWebhook(
  service: Service,
  { spec, webhook }: DagDefinition,
  { body, headers }: TestWebhookRequest,
): Promise<string | null> {
  if (!webhook) throw new Refusal("not_found", `DAG "${spec.id}" has no webhook.`);
  const delivery = { dagId: spec.id, body: new TextEncoder().encode(body), headers: new Headers(headers) };
  const receipt = await receiveWebhook(service, webhook, delivery);
  if ("refused" in receipt) throw new Refusal("forbidden", receipt.refused);
  return receipt.runId;
}

export function postEvent(service: Service, url: string, value: unknown): Promise<{ created: boolean }> {
  const parsed = URL.parse(url);
  const [route, dagId, runId, taskId] = parsed?.pathname.split("/").slice(-4).map(decodeURIComponent) ?? [];
  const key = parsed?.searchParams.get("key");
  if (route !== "events" || !dagId || !runId || !taskId || !key) {
    throw new Refusal("invalid", "postEvent() takes a URL that a task made with eventUrl().");
  }
  const posted = parseExactJson(encodeJson(value, "The event") ?? "null", "The event is not JSON", "quote");
  return sendEvent(service, { dagId, runId, taskId, value: posted, key, actor: "event URL" });
}
