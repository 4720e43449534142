import { createTestKit } from "bide/testing";
import { expect, test } from "vitest";
import { monthEnd, statement } from "../../../examples/dags/statements.ts";
import { fakeServices, serviceUrls } from "./fake-services.ts";

test("one tenant's failure is reported beside the others' total, and a clear sends only what is missing", async () => {
  let locked = "globex";
  const services = fakeServices({
    "/tenants": () => ["acme", "globex", "initech"],
    "/balance": (url) =>
      url.searchParams.get("tenant") === locked ? new Response("", { status: 403 }) : { cents: 100 },
  });
  const kit = createTestKit({ dags: [monthEnd, statement], env: serviceUrls });
  await kit.advance("7h");
  const run = kit.run(monthEnd, "scheduled__2027-01-01T06:00:00Z");
  expect((await run.get()).state).toBe("degraded");
  expect((await run.task("report")).output).toEqual({ cents: 200, failed: ["globex"] });
  expect((await run.logs("report"))[0]?.message).toMatch(/^globex got no statement: .*403/);

  locked = "";
  await run.clear({ onlyFailed: true, downstream: true });
  expect((await run.finish()).state).toBe("success");
  expect((await run.task("report")).output).toEqual({ cents: 300, failed: [] });
  expect(services.posted("/statements")).toHaveLength(3);
  const children = await kit.runs(statement);
  expect(children).toMatchObject(Array(3).fill({ state: "success", logicalDate: "2027-01-01T06:00:00.000Z" }));
});
