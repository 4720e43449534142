import { createTestKit } from "bide/testing";
import { expect, test } from "vitest";
import { pools } from "../../../examples/dags/index.ts";
import { tenantSync } from "../../../examples/dags/tenant-sync.ts";
import { fakeServices, serviceUrls } from "./fake-services.ts";

const startKit = () => createTestKit({ dags: [tenantSync], pools, env: serviceUrls, now: "2027-01-01T00:00:00Z" });
const partner = { "/status": () => ({ closedUntil: "2030-01-01" }), "/tenants": () => ["acme", "globex", "initech"] };
const status = (code, headers = {}) => new Response("", { status: code, headers });

test("waits for the day to close, rides out a 429 and a 500, and bills each tenant once", async () => {
  const kit = startKit();
  const trouble = { acme: [status(429, { "retry-after": "600" })], globex: [status(500)] };
  const services = fakeServices({
    ...partner,
    "/status": () => ({ closedUntil: kit.now < new Date("2027-01-01T07:12:00Z") ? "2026-12-31" : "2027-01-02" }),
    "/usage": (url) => trouble[url.searchParams.get("tenant")]?.pop() ?? { cents: 100 },
  });

  await kit.advanceTo("2027-01-01T07:20:00Z");
  expect((await kit.pool("partner").get()).heldUntil).toBe("2027-01-01T07:25:00.000Z");

  const run = kit.run(tenantSync, "scheduled__2027-01-01T07:00:00Z");
  expect((await run.finish()).state).toBe("success");
  expect(await run.task("usage", 0)).toMatchObject({ tryNumber: 1, rescheduleCount: 1 });
  expect(await run.task("usage", 1)).toMatchObject({ tryNumber: 2, rescheduleCount: 0 });
  expect((await run.task("total")).output).toBe(300);
  expect(services.posted("/charges")).toHaveLength(3);
});

test("one tenant's revoked key opens only its own circuit, and replay bills the skipped night", async () => {
  const kit = startKit();
  let revoked = true;
  const services = fakeServices({
    ...partner,
    "/usage": (url) => (revoked && url.searchParams.get("tenant") === "globex" ? status(401) : { cents: 100 }),
  });
  const states = async () => (await kit.runs(tenantSync)).map((run) => run.state);
  const charged = (name) => services.posted("/charges").filter(({ tenant }) => tenant === name).length;

  await kit.advance("3d");
  expect(await states()).toEqual(["failed", "failed", "degraded"]);
  expect(services.calls.filter(({ url }) => url.search.includes("globex"))).toHaveLength(2);
  expect([charged("acme"), charged("globex")]).toEqual([3, 0]);

  revoked = false;
  const circuit = kit.circuit(tenantSync, "usage", "globex");
  await circuit.reset();
  await circuit.replay();
  await kit.advance("1m");
  expect(await states()).toEqual(["failed", "failed", "success"]);
  expect([charged("acme"), charged("globex")]).toEqual([3, 1]);
});
