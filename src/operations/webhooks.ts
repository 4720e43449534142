import type { WebhookDefinition } from "../define/webhooks/types.ts";
import { WEBHOOK_PREFIX } from "./run-ids.ts";
import type { Service } from "./service.ts";

interface Delivery {
  dagId: string;
  body: Uint8Array;
  headers: Headers;
  /** Called only for a delivery that is authentic and starts a run. */
  beforeStart?: () => Promise<void>;
}

/** Answers once the run is durable. `runId` is null for a delivery that the filter ignores. */
export async function receiveWebhook(
  service: Service,
  webhook: WebhookDefinition,
  { dagId, body, headers, beforeStart }: Delivery,
): Promise<{ runId: string | null } | { refused: string }> {
  const result = await webhook.receive({ body, headers, env: service.env, nowMs: service.now() });
  if (result.type === "refused") return { refused: result.reason };
  if (result.type === "ignored") return { runId: null };
  const run = { runId: WEBHOOK_PREFIX + result.id, params: result.params, key: result.key };
  await beforeStart?.();
  await service.callDag(dagId, "trigger", { runs: [run], trigger: "webhook", actor: "webhook" });
  return { runId: run.runId };
}
