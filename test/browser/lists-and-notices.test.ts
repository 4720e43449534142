import { describe, expect } from "vitest";
import { formatSpan } from "../../src/dashboard/format/time.ts";
import { confirm, loaded, press, says, test, VIEWER_TOKEN, wait } from "./harness.ts";

describe("lists", () => {
  test("a run is found by id or date, and the page is in the address", async ({ bide, open }) => {
    const day = (index: number) => new Date(Date.UTC(2020, 0, index, 12)).toISOString();
    const runs = Array.from({ length: 62 }, (_, index) => ({
      runId: `order-${index + 1}`,
      logicalDate: day(index + 1),
    }));
    await bide.api.setPaused("bare", true);
    await bide.api.triggerBatch("bare", runs);
    const page = await open("/dags/bare/runs", { timezoneId: "UTC" });
    const shown = () => page.locator(".run-id").allTextContents();
    await press(page, "Older");
    await expect.poll(shown).toContain("order-32");
    await press(page, "Older");
    await expect.poll(shown).toEqual(["order-2", "order-1"]);
    await page.reload();
    await expect.poll(shown).toEqual(["order-2", "order-1"]);
    await press(page, "Newer");
    await expect.poll(shown).toContain("order-32");

    await page.getByLabel("Search run ids").fill("ORDER-47");
    await expect.poll(shown).toEqual(["order-47"]);
    await page.getByLabel("Search run ids").fill("");
    await page.getByLabel("From", { exact: true }).fill("2020-01-05");
    await page.getByLabel("To", { exact: true }).fill("2020-01-06");
    await expect.poll(shown).toEqual(["order-6", "order-5"]);
    expect(new URL(page.url()).search).toBe("?from=2020-01-05&to=2020-01-06");
  });

  test("open circuits come first on any page, and stay put under the pointer", async ({ bide, open }) => {
    const closed = Array.from({ length: 31 }, (_, index) => `a${index}`);
    await Promise.all(closed.map((key) => bide.api.resetCircuit("tenants", "bill", { key })));
    for (const key of ["y", "z"]) await bide.api.openCircuit("tenants", "bill", { key });
    const page = await open("/circuits");
    const first = async () => (await page.locator(".cards h2").allTextContents()).slice(0, 2);
    await expect.poll(first).toEqual(["tenants / bill (y)", "tenants / bill (z)"]);
    await page.getByLabel("Search circuits").fill("bill/z");
    await expect.poll(first).toEqual(["tenants / bill (z)"]);
    await page.getByLabel("Search circuits").fill("");

    const card = page.getByRole("region", { name: "bill (y)" });
    await card.getByRole("button", { name: "Reset" }).dblclick();
    await confirm(page, "Reset circuit");
    await says(page, "Reset tenants / bill (y).");
    await card.getByText("Closed", { exact: true }).waitFor();
    await bide.api.openCircuit("tenants", "bill", { key: "x" });
    await page.getByText("This list has changed").waitFor();
    expect((await bide.api.getCircuit("tenants", "bill", { key: "z" })).state).toBe("open");
    expect(await first()).toEqual(["tenants / bill (y)", "tenants / bill (z)"]);
    await page.locator("h1").hover();
    await expect.poll(first).toEqual(["tenants / bill (x)", "tenants / bill (z)"]);
  });

  test("the audit trail is searched, and shows no backfill's id", async ({ bide, open }) => {
    const { backfillId } = await bide.api.startBackfill("report", { from: "2020-01-01", to: "2021-01-01" });
    await bide.api.setPaused("report", true);
    const page = await open("/audit?q=backfill.start", { timezoneId: "UTC" });
    await page.getByText("1 tick from 1 Jan 2020").waitFor();
    expect(await page.locator("tbody tr").count()).toBe(1);
    expect(await page.locator("tbody").innerText()).not.toContain(`Backfill ${backfillId}`);
  });

  test("the audit trail's page is in the address", async ({ bide, open }) => {
    for (let slots = 1; slots <= 51; slots++) await bide.api.resizePool("bank", slots);
    await expect.poll(async () => (await bide.api.listAudit({ search: "pool.resize" })).items).toHaveLength(51);
    const page = await open("/audit?q=pool.resize");
    await press(page, "Older");
    await page.waitForURL(/cursor=/);
    await page.reload();
    await expect.poll(() => page.locator("tbody tr").count()).toBe(1);
  });

  test("a DAG's page is crossed in a few Tabs, however many runs it has", async ({ bide, open }) => {
    await bide.api.triggerBatch(
      "falls",
      Array.from({ length: 50 }, () => ({})),
      wait,
    );
    const page = await open("/dags/falls");
    await page.locator(".grid-run").nth(49).waitFor();
    await page.locator("main").focus();
    let stops = 0;
    do await page.keyboard.press("Tab");
    while ((await page.locator("main :focus").count()) > 0 && ++stops < 20);
    expect(stops).toBeGreaterThan(5);
    expect(stops).toBeLessThan(20);
  });

  test("the chart of durations is one tab stop, with arrow keys", async ({ bide, open }) => {
    await bide.api.triggerBatch("stumbles", [{ runId: "older" }, { runId: "newer" }], wait);
    const page = await open("/dags/stumbles/durations");
    await page.locator('.durations a:not([tabindex="-1"])').focus();
    for (const key of ["ArrowLeft", "Enter"]) await page.keyboard.press(key);
    await expect.poll(() => page.locator("h1").textContent()).toBe("older");
  });

  test("the search box follows the address", async ({ open }) => {
    const page = await open("/?q=refund");
    expect(await page.getByLabel("Search DAGs").inputValue()).toBe("refund");
    await page.getByLabel("Search DAGs").fill("echo");
    await page.getByRole("link", { name: "Home" }).click();
    await expect.poll(() => page.getByLabel("Search DAGs").inputValue()).toBe("");
  });
});

describe("notices", () => {
  test("a reschedule names the bound that comes first, and a map what its items wait for", async ({ bide, open }) => {
    await bide.api.trigger("busy", { runId: "bounds" });
    const page = await open("/dags/busy/runs/bounds");
    await page.getByText("Item 1: Rescheduled 1 time in this try").waitFor();
    await page.locator(".rows-line", { hasText: "visit" }).locator('[data-kind="reschedule"]').waitFor();
    await page.locator(".node", { hasText: "last" }).click();
    await page.getByText("No reschedule is left").waitFor();
    await page.getByRole("log").getByText("Rescheduled").waitFor();
    expect(await page.locator("main").innerText()).not.toMatch(/\dT\d\d:/);
    await page.locator(".node", { hasText: "early" }).click();
    await page.getByText("Gives up after 3 more reschedules, and at the latest in").waitFor();
    await page.locator(".node", { hasText: "visit" }).click();
    const panel = page.getByRole("complementary", { name: "Task visit" });
    expect(await panel.locator(".badge").textContent()).toBe("Rescheduled");
    await panel.getByRole("link", { name: '[1] "Lima"' }).waitFor();
  });

  test("failures with no message are listed, the rest a click away, and a sleep is no long wait", async ({
    bide,
    open,
  }) => {
    await bide.api.trigger("nap");
    await bide.api.trigger("mute", { runId: "silent" }, wait);
    const page = await open("/dags/mute/runs/silent");
    await press(page, "And 2 more tasks");
    await expect.poll(() => page.getByText("TypeError, with no message.").count()).toBe(5);
    const [sleeping] = (await bide.api.listRuns({ dagId: "nap" })).items;
    expect(sleeping).toMatchObject({ taskCounts: { waiting: 1 }, longestWait: null });
  });

  test("the time that a run lay finished before a clear is not part of its duration", async ({ bide, open }) => {
    const first = await bide.api.trigger("loose", { runId: "redone" }, wait);
    const page = await open("/dags/loose/durations");
    await loaded(page);
    await bide.api.clearRun("loose", "redone");
    const { startedAt, endedAt, idleMs } = await bide.api.getRun("loose", "redone", wait);
    const took = formatSpan(Date.parse(endedAt!) - Date.parse(startedAt!) - idleMs);
    expect([startedAt, idleMs > 0]).toEqual([first.startedAt, true]);
    await expect.poll(() => page.locator(".figures dd").first().textContent()).toBe(took);
    await page.locator(".durations a").click();
    await page.getByText(`Took ${took}`).waitFor();
  });

  test("a request that hangs is noticed", async ({ open }) => {
    const page = await open("/pools");
    await loaded(page);
    await page.clock.install();
    const hang = Promise.withResolvers<void>();
    await page.route("**/pools?*", (route) => hang.promise.then(() => route.fallback()));
    await page.reload();
    await page.getByRole("heading", { name: "Pools" }).waitFor();
    await page.clock.runFor(5000);
    await says(page, "slow to answer");
    hang.resolve();
    await expect.poll(() => page.getByText("slow to answer").count()).toBe(0);
  });

  test("the role follows a sign-in in another tab, and the sign-in page keeps the theme", async ({ bide, open }) => {
    const page = await open("/dags/form");
    await page.getByRole("button", { name: "Trigger" }).waitFor();
    await page.request.post(`${bide.url}/api/v1/session`, { data: { token: VIEWER_TOKEN } });
    await page.evaluate(() => document.dispatchEvent(new Event("visibilitychange", { bubbles: true })));
    await page.getByRole("button", { name: "Trigger" }).waitFor({ state: "detached" });
    await press(page, "Theme: system. Switch to light");
    await press(page, "Sign out");
    await page.getByLabel("Token").waitFor();
    expect(await page.locator("html").getAttribute("data-theme")).toBe("light");
  });

  test.for([375, 1400])("no date runs out of its place, in large text at %i px", async (width, { bide, open }) => {
    await bide.api.trigger("loose", { runId: "dates" }, wait);
    for (const path of ["/dags/tokyo/settings", "/dags/loose/runs/dates"]) {
      const page = await open(path, { viewport: { width, height: 900 }, locale: "en-US" });
      await page.locator(".facts time").first().waitFor();
      const spilling = await page.evaluate(() => {
        for (const value of document.querySelectorAll<HTMLElement>(".facts dd")) value.style.fontSize = "200%";
        const spills = ({ scrollWidth, clientWidth }: Element) => scrollWidth > clientWidth;
        return [...document.querySelectorAll(".facts > div")].filter(spills).map((fact) => fact.textContent);
      });
      expect(spilling).toEqual([]);
    }
  });

  test("the reference shows a call under the base path", async ({ bide, open }) => {
    const page = await open("/reference");
    const line = await page.getByRole("region", { name: "Calling the API" }).locator("pre").textContent();
    expect(line).toBe(`curl -H "Authorization: Bearer $BIDE_TOKEN" ${bide.url}/api/v1/dags`);
  });

  test("the page of a DAG of 5,000 tasks polls it without them", async ({ open }) => {
    const page = await open("/dags/wide/runs");
    const poll = await page.waitForResponse(/\/dags\/wide(\?|$)/);
    expect((await poll.body()).length).toBeLessThan(2000);
    await page.getByText("5,000 tasks").waitFor();
  });
});
