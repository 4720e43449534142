// What reaches a deployment from outside with no token: webhooks, and events to minted URLs.
import { Refusal } from "../core/refusal.ts";
import type { DagDefinition } from "../define/definition.ts";
import { WEBHOOK_PREFIX } from "../service/run-ids.ts";
import { sendEvent } from "../service/runs.ts";
import type { Service } from "../service/service.ts";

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
  const request = { body: new TextEncoder().encode(body), headers: new Headers(headers) };
  const result = await webhook.receive({ ...request, env: service.env, nowMs: service.now() });
  if (result.type === "refused") throw new Refusal("forbidden", result.reason);
  if (result.type === "ignored") return null;
  const run = { runId: WEBHOOK_PREFIX + result.id, params: result.params, key: result.key };
  await service.callDag(spec.id, "trigger", { runs: [run], trigger: "webhook", actor: "webhook" });
  return run.runId;
}

export function postEvent(service: Service, url: string, value: unknown): Promise<{ created: boolean }> {
  const parsed = URL.parse(url);
  const [route, dagId, runId, taskId] = parsed?.pathname.split("/").slice(-4).map(decodeURIComponent) ?? [];
  const key = parsed?.searchParams.get("key");
  if (route !== "events" || !dagId || !runId || !taskId || !key) {
    throw new Refusal("invalid", "postEvent() takes a URL that a task made with eventUrl().");
  }
  return sendEvent(service, { dagId, runId, taskId, value, key, actor: "event URL" });
}
