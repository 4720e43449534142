import { z } from "zod";
import { limits } from "../limits.ts";
import { integerParam } from "./inputs.ts";
import { OPERATORS, type RouteTable, TRIGGERS } from "./route.ts";

const eventBody = z.unknown().describe("The event's value.");

const stepParam = z.string().min(1).max(limits.keyLength).optional();

const eventReceiptView = z.object({
  created: z.boolean().describe("False when the same event had already been delivered."),
});
export type EventReceipt = z.infer<typeof eventReceiptView>;

const webhookReceiptView = z.object({
  runId: z.string().nullable().describe("Null when the DAG's filter ignored the delivery."),
});

const assetUpdateBody = z.strictObject({
  id: z.string().min(1).max(limits.keyLength).nullish().describe("Makes the request safe to repeat."),
});

const assetReceiptView = z.object({
  dagIds: z.array(z.string()).describe("The DAGs that are scheduled on the asset. Each has stored the update."),
});

export const signalRoutes = {
  receiveWebhook: {
    method: "POST",
    path: "/hooks/{dagId}",
    summary: "Start a run from a signed webhook",
    allow: "anyone",
    response: webhookReceiptView,
    statuses: { 202: "The run is durable. A repeated delivery gets the same id.", 200: "The filter ignored it." },
  },
  sendEvent: {
    method: "POST",
    path: "/api/v1/dags/{dagId}/runs/{runId}/events/{taskId}",
    summary: "Deliver the event that a task waits for",
    allow: OPERATORS,
    query: z.strictObject({
      step: stepParam.describe("For `step.waitForEvent`. Default: the one step that waits for an event."),
      mapIndex: integerParam(-1, limits.mappedItems).optional().describe("The item whose step waits."),
    }),
    body: eventBody,
    response: eventReceiptView,
  },
  receiveEvent: {
    method: "POST",
    path: "/events/{dagId}/{runId}/{taskId}",
    summary: "Deliver an event to a URL that a task minted",
    allow: "anyone",
    query: z.object({ key: z.string().max(limits.keyLength), step: stepParam }),
    body: eventBody,
    inexactNumbers: "quote",
    response: eventReceiptView,
  },
  updateAsset: {
    method: "POST",
    path: "/api/v1/assets/{name}/updates",
    summary: "Say that something outside has updated an asset",
    allow: TRIGGERS,
    body: assetUpdateBody,
    response: assetReceiptView,
  },
} as const satisfies RouteTable;
