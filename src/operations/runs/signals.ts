// Events, webhooks and updates of assets. Those that anyone may send never offer a nearest name: that would list the DAGs to strangers.
import type { StepEventTarget } from "../../contract/commands.ts";
import { limits } from "../../contract/limits.ts";
import type { Answer, Input } from "../../contract/routes/index.ts";
import type { EventReceipt } from "../../contract/routes/signals.ts";
import { checkEvent, checkTaskEvent } from "../../define/params/check.ts";
import { schemaOf } from "../../define/params/outline.ts";
import { Refusal } from "../../engine/kernel/refusal.ts";
import { encodeJson } from "../../engine/kernel/values/json.ts";
import { show } from "../../engine/kernel/values/show.ts";
import { iso } from "../../engine/kernel/values/text.ts";
import { findDag, findTask, lookUp } from "../inputs/names.ts";
import { WEBHOOK_PREFIX } from "../inputs/run-ids.ts";
import type { Scope } from "../service.ts";
import { ensureAddress } from "./address.ts";

/** The step checks it again with its whole schema. */
async function sendStepEvent(
  scope: Scope,
  dagId: string,
  target: StepEventTarget,
  body: unknown,
  actor: string,
): Promise<EventReceipt> {
  const { step, schema } = await scope.callDag(dagId, "findStepEvent", target);
  checkEvent(schema && schemaOf(schema), body, `step ${show(step)}`);
  return scope.callDag(dagId, "sendStepEvent", {
    ...target,
    step,
    value: encodeJson(body, "The event") ?? "null",
    actor,
  });
}

export async function sendEvent(
  scope: Scope,
  { dagId, runId, taskId, query, body }: Input<"sendEvent">,
): Promise<Answer<"sendEvent">> {
  const task = findTask(findDag(scope, dagId), taskId);
  if (task.run) return sendStepEvent(scope, dagId, { runId, taskId, ...query }, body, scope.actor);
  if (task.spec.kind !== "event") throw new Refusal("invalid", `Task "${taskId}" is a sleep, and takes no event.`);
  if (query.step !== undefined || (query.mapIndex ?? -1) >= 0)
    throw new Refusal(
      "invalid",
      `Task "${taskId}" has no steps and no items. Send its event without step and mapIndex.`,
    );
  return scope.callDag(dagId, "sendEvent", { runId, taskId, value: checkTaskEvent(task, body), actor: scope.actor });
}

/** At a URL that a task minted. */
export async function receiveEvent(
  scope: Scope,
  { dagId, runId, taskId, query: { key, step }, body }: Input<"receiveEvent">,
): Promise<Answer<"receiveEvent">> {
  const [task, actor] = [scope.definitions.dags.get(dagId)?.tasks.get(taskId), "event URL"];
  if (task?.run && step !== undefined) return sendStepEvent(scope, dagId, { runId, taskId, step, key }, body, actor);
  if (task?.spec.kind !== "event") throw new Refusal("not_found", "No task waits for an event at this URL.");
  // First, so that a stranger learns nothing of the event's schema.
  await scope.callDag(dagId, "checkEventKey", { runId, taskId, key });
  return scope.callDag(dagId, "sendEvent", { runId, taskId, key, value: checkTaskEvent(task, body), actor });
}

/** Each asset that the code names, with the DAGs that are scheduled on it. */
function knownAssets({ definitions: { dags, settings } }: Scope): Map<string, string[]> {
  const updated = [...dags.values()].flatMap((dag) =>
    [...dag.tasks.values()].flatMap(({ spec }) => spec.updates ?? []),
  );
  return new Map([...updated.map((name): [string, string[]] => [name, []]), ...settings.assetReaders]);
}

export async function updateAsset(scope: Scope, { name, body }: Input<"updateAsset">): Promise<Answer<"updateAsset">> {
  const dagIds = [...lookUp(knownAssets(scope), name, "There is no asset")];
  // A task's update has an id that starts with its DAG's, which cannot start with "$".
  const id = `$outside/${name}/${body.id ?? scope.randomId()}`;
  const update = { asset: name, count: 1, at: iso(scope.now()), dagId: "", runId: "" };
  const detail = scope.mask(body.id == null ? name : `${name}, with the id ${show(body.id)}`) ?? name;
  await Promise.all(
    dagIds.map(async (dagId) => {
      await ensureAddress(scope, findDag(scope, dagId));
      await scope.callDag(dagId, "assetUpdated", { id, update, audit: { actor: scope.actor, detail } });
    }),
  );
  return { dagIds };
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
