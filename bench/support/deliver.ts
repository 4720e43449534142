import assert from "node:assert/strict";
import { signWebhook } from "../../src/define/webhooks/schemes.ts";
import { WEBHOOK_SECRET } from "../workers/settings.ts";
import type { Server } from "./server.ts";

/** Sends one signed delivery to the DAG "hook", and gives its run's id. */
export async function deliver({ url }: Server, id: string): Promise<string> {
  const body = JSON.stringify({ type: "order.paid", orderId: id });
  const headers = await signWebhook("standard", { secret: WEBHOOK_SECRET, body, id });
  const response = await fetch(`${url}/hooks/hook`, { method: "POST", headers, body });
  const text = await response.text();
  assert.equal(response.status, 202, text);
  return (JSON.parse(text) as { runId: string }).runId;
}
