import { createHmac } from "node:crypto";
import { Webhook } from "standardwebhooks";
import { expect, onTestFinished, test } from "vitest";
import { startWorker } from "../support/server.ts";

async function serve(options) {
  const worker = await startWorker({ onLog: () => {}, ...options });
  onTestFinished(worker.stop);
  const api = async (path, body) => {
    const init = body && {
      method: "POST",
      body: JSON.stringify(body),
      headers: { "content-type": "application/json" },
    };
    return (await worker.fetch(`/api/v1/dags/${path}`, init)).json();
  };
  return { worker, api };
}

test("a routed task runs in the second Worker, with a key that only that one has", async () => {
  const SIGNING_KEY = "only-the-signer-knows";
  const { api } = await serve({
    main: "examples/routed/scheduler.ts",
    queues: { SIGNING_QUEUE: "bide-signing" },
    workers: [
      { name: "bide-signer", main: "examples/routed/signer.ts", consumes: ["bide-signing"], vars: { SIGNING_KEY } },
    ],
  });

  expect(await api("receipts/runs?wait=30s", { runId: "r", params: { orderId: "A-1" } })).toMatchObject({
    state: "success",
  });
  const { body, headers } = (await api("receipts/runs/r/taskInstances/file")).output;
  const [, time, signature] = /^t=(\d+),v1=(\w+)$/.exec(headers["stripe-signature"]);
  expect(body).toBe("Receipt for order A-1");
  expect(signature).toBe(createHmac("sha256", SIGNING_KEY).update(`${time}.${body}`).digest("hex"));
});

test("a signed order asks for approval, and the answer at its event URL refunds it", async () => {
  const secret = `whsec_${btoa("the shop's signing secret")}`;
  const shop = new Map();
  const { worker, api } = await serve({
    main: "examples/worker.ts",
    vars: { ORDER_WEBHOOK_SECRET: secret, SHOP_URL: "https://shop.test" },
    outbound: async (request) => {
      shop.set(new URL(request.url).pathname, await request.json());
      return new Response(null, { status: 204 });
    },
  });
  const deliver = (id, event) => {
    const [body, now] = [JSON.stringify(event), new Date()];
    const headers = {
      "webhook-id": id,
      "webhook-timestamp": String(Math.floor(now.getTime() / 1000)),
      "webhook-signature": new Webhook(secret).sign(id, now, body),
    };
    return fetch(`${worker.url}/hooks/orders`, { method: "POST", body, headers });
  };

  expect(await (await deliver("msg_0", { type: "ping", data: null })).json()).toEqual({ runId: null });
  const accepted = await deliver("msg_1", { type: "order.paid", data: { orderId: "A-1", cents: 90_000 } });
  expect(accepted.status).toBe(202);
  const { runId } = await accepted.json();

  await expect.poll(() => shop.has("/approvals")).toBe(true);
  const answer = await fetch(shop.get("/approvals").answerAt, { method: "POST", body: '{"approved":false}' });
  expect(answer.ok).toBe(true);

  expect(await api(`orders/runs/${runId}?wait=30s`)).toMatchObject({ state: "success", key: "A-1" });
  expect([...shop.keys()]).toEqual(["/approvals", "/refunds", "/messages"]);
});
