import { createTestKit } from "bide/testing";
import { expect, test } from "vitest";
import { orders } from "../../../examples/dags/orders.ts";
import { fakeServices, serviceUrls } from "./fake-services.ts";

async function placeOrder(cents) {
  const services = fakeServices();
  const kit = createTestKit({ dags: [orders], env: { ...serviceUrls, BIDE_URL: "https://bide.test" } });
  const run = await kit.trigger(orders, { params: { orderId: "A-1", cents } });
  return { run, services, paths: () => services.calls.map(({ url }) => url.pathname) };
}

test("a small order ships with no approval", async () => {
  const { run, paths } = await placeOrder(1_000);
  expect((await run.get()).state).toBe("success");
  expect(paths()).toEqual(["/shipments", "/messages"]);
});

test.each([
  ["approved", { approved: true }, "/shipments", "shipped"],
  ["turned down", { approved: false }, "/refunds", "refunded"],
  ["never answered", undefined, "/refunds", "refunded"],
])("a large order that is %s", async (_, answer, path, status) => {
  const { run, services, paths } = await placeOrder(90_000);
  expect(await run.states()).toMatchObject({ approval: "waiting", ship: "pending", refund: "pending" });

  if (answer) await run.sendEvent("approval", answer);
  expect((await run.finish()).state).toBe("success");
  expect(paths()).toEqual(["/approvals", path, "/messages"]);
  expect(services.posted("/messages")).toEqual([{ orderId: "A-1", status }]);
});
