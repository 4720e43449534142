import assert from "node:assert/strict";
import { signWebhook } from "../../src/define/webhooks/schemes.ts";
import { WEBHOOK_SECRET } from "../workers/settings.ts";
import type { Server } from "./server.ts";
import { inSequence } from "./timing.ts";

/** Signed before the clock starts, since the client shares the cores with the server. */
export const signDeliveries = (count: number): Promise<RequestInit[]> =>
  inSequence(count, async (orderId) => {
    const body = JSON.stringify({ type: "order.paid", orderId });
    return { method: "POST", body, headers: await signWebhook("standard", { secret: WEBHOOK_SECRET, body }) };
  });

/** Sends it to the DAG "hook", and gives its run's id. */
export async function deliver({ url }: Server, delivery: RequestInit): Promise<string> {
  const response = await fetch(`${url}/hooks/hook`, delivery);
  const text = await response.text();
  assert.equal(response.status, 202, text);
  return (JSON.parse(text) as { runId: string }).runId;
}
