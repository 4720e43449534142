// A paid order arrives by webhook. A small one ships at once; a large one ships if approved, and is else refunded.
import { dag, httpPolicy } from "bide";
import { z } from "zod";
import { postJson } from "../services.ts";

const order = z.object({ orderId: z.string(), cents: z.int().positive() });
const shopEvent = z.object({ type: z.string(), data: z.unknown() });

const needsApproval = ({ cents }: z.infer<typeof order>): boolean => cents >= 50_000;

export const orders = dag("orders", {
  description: "Ships or refunds a paid order, with an approval for large ones",
  tags: ["example", "shop"],
  params: order,
  webhook: {
    scheme: "standard",
    secret: (env) => [env.ORDER_WEBHOOK_SECRET, env.ORDER_WEBHOOK_OLD_SECRET],
    filter: ({ body }) => shopEvent.parse(body).type === "order.paid",
    map: ({ body }) => order.parse(shopEvent.parse(body).data),
    key: ({ params }) => params.orderId,
  },
  defaults: { retries: 3, retryPolicy: httpPolicy({ rescheduleTimeout: "1h" }) },
});

orders.task("ask", {
  when: ({ params }) => needsApproval(params),
  run: (context) =>
    postJson(context, "SHOP_URL", "/approvals", { ...context.params, answerAt: context.eventUrl("approval") }),
});

const approval = orders.waitForEvent("approval", {
  when: ({ params }) => needsApproval(params),
  schema: z.object({ approved: z.boolean() }),
  timeout: "3d",
  // No answer counts as a no.
  softFail: true,
});

const ship = orders.task("ship", {
  after: [approval],
  triggerRule: "none_failed",
  when: ({ params, inputs }) => !needsApproval(params) || inputs.approval?.approved === true,
  run: async (context) => {
    await postJson(context, "SHOP_URL", "/shipments", context.params);
    return "shipped";
  },
});

const refund = orders.task("refund", {
  after: [approval],
  triggerRule: "none_failed",
  when: ({ params, inputs }) => needsApproval(params) && inputs.approval?.approved !== true,
  run: async (context) => {
    await postJson(context, "SHOP_URL", "/refunds", context.params);
    return "refunded";
  },
});

orders.task("notify", {
  after: [ship, refund],
  triggerRule: "none_failed_min_one_success",
  run: (context) => {
    const { params, inputs } = context;
    return postJson(context, "SHOP_URL", "/messages", {
      orderId: params.orderId,
      status: inputs.ship ?? inputs.refund,
    });
  },
});
