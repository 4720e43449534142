import { HTTPException } from "hono/http-exception";
import { z } from "zod";
import { limits } from "../../contract/limits.ts";
import { Refusal } from "../../engine/kernel/refusal.ts";
import { sendEvent } from "../../operations/runs.ts";
import { receiveWebhook } from "../../operations/webhooks.ts";
import { ensureAddress } from "../address.ts";
import { readBytes } from "../request-body.ts";
import { OPERATORS, route } from "../route.ts";
import { eventBody, eventReceiptView, webhookReceiptView } from "../schemas/runs.ts";

/** More than params may hold, since a mapping can pick a little out of a large delivery. */
const WEBHOOK_BYTES = 5 * limits.valueBytes;

// The routes that anyone may call never offer a nearest name: that would list the DAGs to strangers.
export const signalRoutes = [
  route(
    {
      id: "receiveWebhook",
      method: "post",
      path: "/hooks/{dagId}",
      summary: "Start a run from a signed webhook",
      allow: "anyone",
      response: webhookReceiptView,
      statuses: { 202: "The run is durable. A repeated delivery gets the same id.", 200: "The filter ignored it." },
    },
    async (call) => {
      const {
        c,
        service,
        path: { dagId },
      } = call;
      const webhook = service.definitions.dags.get(dagId)?.webhook;
      if (!webhook) throw new Refusal("not_found", "No DAG with this id has a webhook.");
      const body = new Uint8Array(await readBytes(c, WEBHOOK_BYTES));
      const delivery = { dagId, body, headers: c.req.raw.headers, beforeStart: () => ensureAddress(call, dagId) };
      const receipt = await receiveWebhook(service, webhook, delivery);
      if ("refused" in receipt) throw new HTTPException(401, { message: receipt.refused });
      if (receipt.runId !== null) c.status(202);
      return receipt;
    },
  ),
  route(
    {
      id: "sendEvent",
      method: "post",
      path: "/api/v1/dags/{dagId}/runs/{runId}/events/{taskId}",
      summary: "Deliver the event that a task waits for",
      allow: OPERATORS,
      body: eventBody,
      response: eventReceiptView,
    },
    ({ service, path, body, identity }) => sendEvent(service, { ...path, value: body, actor: identity.actor }),
  ),
  route(
    {
      id: "receiveEvent",
      method: "post",
      path: "/events/{dagId}/{runId}/{taskId}",
      summary: "Deliver an event to a URL that a task minted",
      allow: "anyone",
      query: z.object({ key: z.string().max(limits.keyLength) }),
      body: eventBody,
      inexactNumbers: "quote",
      response: eventReceiptView,
    },
    ({ service, path, query, body }) => {
      if (service.definitions.dags.get(path.dagId)?.tasks.get(path.taskId)?.spec.kind !== "event") {
        throw new Refusal("not_found", "No task waits for an event at this URL.");
      }
      return sendEvent(service, { ...path, value: body, key: query.key, actor: "event URL" });
    },
  ),
];
