import { createTestKit } from "bide/testing";
import { expect, test } from "vitest";
import { contacts } from "../../../examples/dags/contacts.ts";
import { fakeServices, serviceUrls } from "./fake-services.ts";

const contact = (n: number) => ({ id: `c${n}`, updatedAt: new Date(Date.UTC(2026, 0, 1, 0, n)).toISOString() });

/** Ten contacts a page, and 25 pages a minute. */
function startCrm(count: number) {
  const kit = createTestKit({ dags: [contacts], env: serviceUrls, now: "2027-01-01T00:16:00Z" });
  const crm = {
    all: Array.from({ length: count }, (_, n) => contact(n)),
    brokenFrom: Infinity,
    served: [] as number[],
  };
  const services = fakeServices({
    "/contacts": ({ searchParams }) => {
      if (crm.served.filter((at) => at > +kit.now - 60_000).length >= 25)
        return new Response("", { status: 429, headers: { "retry-after": "60" } });
      const from = Number(searchParams.get("cursor"));
      if (from >= crm.brokenFrom) return new Response("", { status: 500 });
      crm.served.push(+kit.now);
      const changed = crm.all.filter(({ updatedAt }) => updatedAt >= searchParams.get("since")!);
      return { contacts: changed.slice(from, from + 10), next: from + 10 < changed.length ? `${from + 10}` : null };
    },
  });
  return { kit, crm, copied: () => services.posted("/contacts").flat() };
}

test("a sync that is told to slow down fetches no page twice, and the next begins at the watermark", async () => {
  const { kit, crm, copied } = startCrm(1_000);
  const run = await kit.trigger(contacts);
  await run.finish();
  expect(await run.task("pull")).toMatchObject({ state: "success", output: 1_000, tryNumber: 1 });
  expect([(await run.reschedules("pull")).length, crm.served.length]).toEqual([3, 100]);
  expect(copied()).toEqual(crm.all);

  crm.all.push(contact(1_000));
  await kit.advance("1h");
  expect(copied().slice(1_000)).toEqual([contact(999), contact(1_000)]);
  expect(await kit.state(contacts).all()).toEqual({ watermark: contact(1_000).updatedAt });
});

test.each(["a clear", "the next run"])("after a failure, %s leaves no contact out", async (how) => {
  const { kit, crm, copied } = startCrm(100);
  crm.brokenFrom = 50;
  const run = await kit.trigger(contacts);
  expect((await run.finish()).state).toBe("failed");
  crm.brokenFrom = Infinity;
  await (how === "a clear" ? run.clear() : kit.advance("1h"));
  expect(copied()).toEqual(how === "a clear" ? crm.all : [...crm.all.slice(0, 50), ...crm.all.slice(39)]);
});
