// Events and webhooks. Those that anyone may send never offer a nearest name: that would list the DAGs to strangers.
import { limits } from "../../contract/limits.ts";
import type { Answer, Input } from "../../contract/routes/index.ts";
import { checkEvent } from "../../define/params/check.ts";
import { Refusal } from "../../engine/kernel/refusal.ts";
import { findDag, findTask } from "../inputs/names.ts";
import { WEBHOOK_PREFIX } from "../inputs/run-ids.ts";
import type { Scope } from "../service.ts";
import { ensureAddress } from "./address.ts";

export async function sendEvent(
  scope: Scope,
  { dagId, runId, taskId, body }: Input<"sendEvent">,
): Promise<Answer<"sendEvent">> {
  const task = findTask(findDag(scope, dagId), taskId);
  if (task.spec.kind !== "event") {
    throw new Refusal("invalid", `Task "${taskId}" takes no event. Only a task made by waitForEvent does.`);
  }
  return scope.callDag(dagId, "sendEvent", { runId, taskId, value: checkEvent(task, body), actor: scope.actor });
}

/** At a URL that a task minted. */
export async function receiveEvent(
  scope: Scope,
  { dagId, runId, taskId, query: { key }, body }: Input<"receiveEvent">,
): Promise<Answer<"receiveEvent">> {
  const task = scope.definitions.dags.get(dagId)?.tasks.get(taskId);
  if (task?.spec.kind !== "event") throw new Refusal("not_found", "No task waits for an event at this URL.");
  // First, so that a stranger learns nothing of the event's schema.
  await scope.callDag(dagId, "checkEventKey", { runId, taskId, key });
  return scope.callDag(dagId, "sendEvent", { runId, taskId, key, value: checkEvent(task, body), actor: "event URL" });
}

interface Delivery {
  dagId: string;
  headers: Headers;
  /** Called only for a DAG that has a webhook. */
  readBody: (maxBytes: number) => Promise<Uint8Array>;
}

/** Answers once the run is durable. `runId` is null for a delivery that the filter ignores. */
export async function receiveWebhook(
  scope: Scope,
  { dagId, headers, readBody }: Delivery,
): Promise<Answer<"receiveWebhook"> | { refused: string }> {
  const dag = scope.definitions.dags.get(dagId);
  if (!dag?.webhook) throw new Refusal("not_found", "No DAG with this id has a webhook.");
  const body = await readBody(dag.webhook.scheme === "github" ? limits.githubBodyBytes : limits.webhookBodyBytes);
  const result = await dag.webhook.receive({ body, headers, env: scope.env, nowMs: scope.now() });
  if (result.type === "refused") return { refused: result.reason };
  if (result.type === "ignored") return { runId: null };
  const run = { runId: WEBHOOK_PREFIX + result.id, params: result.params, key: result.key };
  await ensureAddress(scope, dag);
  await scope.callDag(dagId, "trigger", { runs: [run], trigger: "webhook", actor: "webhook" });
  return { runId: run.runId };
}
