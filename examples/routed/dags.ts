// Both Workers import this DAG. Only the signing Worker has the key, and only it runs "sign".
import { FailError, dag, signWebhook } from "bide";
import { z } from "zod";

const receipts = dag("receipts", { params: z.object({ orderId: z.string() }) });

const draft = receipts.task("draft", {
  run: ({ params }) => `Receipt for order ${params.orderId}`,
});

const sign = receipts.task("sign", {
  after: [draft],
  queue: "SIGNING_QUEUE",
  run: ({ inputs, env }) => {
    if (!env.SIGNING_KEY) throw new FailError("SIGNING_KEY is not set on the signing Worker");
    return signWebhook("stripe", { secret: env.SIGNING_KEY, body: inputs.draft });
  },
});

receipts.task("file", {
  after: [draft, sign],
  run: ({ inputs }) => ({ body: inputs.draft, headers: inputs.sign }),
});

export const dags = [receipts];
