// A file's tests share one Worker and one Chromium. Each test has its own DAG or its own runs.
import { describe, expect } from "vitest";
import { confirm, loaded, press, runIs, test, TRIGGER_TOKEN, VIEWER_TOKEN, wait } from "./harness.ts";

describe("signing in", () => {
  test("a wrong token is refused, the right one sets a cookie that scripts cannot read", async ({ bide, open }) => {
    const page = await open("/dags/sync", { token: null });
    await page.getByLabel("Token").fill("not-the-token");
    await press(page, "Sign in");
    await page.getByRole("alert").waitFor();
    await page.getByLabel("Token").fill(` ${bide.token} `);
    await press(page, "Sign in");
    await page.getByRole("heading", { name: "sync", exact: true }).waitFor();
    expect(await page.context().cookies()).toMatchObject([{ httpOnly: true, sameSite: "Strict", path: "/ops/bide" }]);
    await press(page, "Sign out");
    await page.getByLabel("Token").waitFor();
    expect(await page.context().cookies()).toEqual([]);
  });

  test("the link signs in and leaves the address, and a lapsed session asks again", async ({ bide, open }) => {
    const page = await open("/");
    await page.getByRole("link", { name: "sync" }).waitFor();
    expect(page.url()).toBe(`${bide.url}/`);
    await page.context().clearCookies();
    await page.getByLabel("Token").waitFor();
  });

  test("a token that can only trigger is told so", async ({ open }) => {
    const page = await open("/", { token: TRIGGER_TOKEN });
    expect(await page.getByText("can only start runs").textContent()).toContain("viewer or operator");
  });
});

describe("operating", () => {
  test("the home page counts every failure, and one DAG's many do not hide another's", async ({ bide, open }) => {
    await bide.api.trigger("stumbles", {}, wait);
    await bide.api.triggerBatch(
      "falls",
      Array.from({ length: 60 }, () => ({})),
      wait,
    );
    const failed = (await open("/")).getByRole("region", { name: "Failed or degraded" });
    await failed.getByRole("link", { name: /^falls.*and 59 more runs/ }).waitFor();
    expect(await failed.getByRole("link", { name: /^stumbles/ }).count()).toBe(1);
    expect(Number(await failed.locator(".count").textContent())).toBeGreaterThanOrEqual(61);
  });

  test("says so while a list is stale", async ({ open }) => {
    const page = await open("/dags/sync");
    await page.route("**/grid/letters?*", (route) => route.fulfill({ json: { taskIds: [], items: [], stale: true } }));
    await expect.poll(() => page.getByText("History is behind").count()).toBe(1);
    await page.unrouteAll();
    await expect.poll(() => page.getByText("History is behind").count()).toBe(0);
  });

  test("triggers a run from its form and watches it reschedule", async ({ bide, open }) => {
    bide.statuses.set("partner", 429);
    const page = await open("/");
    await page.getByRole("link", { name: "sync" }).click();
    await press(page, "Trigger");
    await page.getByLabel("region").selectOption("us");
    await page.getByLabel("batch").fill("0");
    await press(page, "Start run");
    await page.getByRole("dialog").getByText(">=1").waitFor();
    await page.getByLabel("batch").fill("25");
    await page.getByLabel("Run id").fill("from-form");
    await confirm(page, "Start run");

    await page.locator(".node", { hasText: "pull" }).click();
    const panel = page.getByRole("complementary", { name: "Task pull" });
    await panel.getByText(/Rescheduled \d+ times in this try: Partner busy/).waitFor();
    await panel.getByText(/\d+ of 500 reschedules/).waitFor();
    await page.locator('.track [data-kind="reschedule"]').first().waitFor();
    await panel.getByRole("log").getByText("Asking for 25 orders").first().waitFor();

    bide.statuses.delete("partner");
    await panel.getByRole("log").getByText("The partner answered").waitFor();
    await runIs(page, "Success");
    const output = await panel.getByRole("region", { name: "Output" }).locator("pre").textContent();
    expect(JSON.parse(output!)).toEqual({ region: "us", batch: 25 });
    expect(page.url()).toBe(`${bide.url}/dags/sync/runs/from-form/tasks/pull`);
  });

  test("sees a circuit open, resets it and replays what it skipped", async ({ bide, open }) => {
    const page = await open("/");
    await loaded(page);
    bide.statuses.set("partner", 500);
    for (const runId of ["down-1", "down-2", "skipped"]) await bide.api.trigger("sync", { runId }, wait);
    expect((await bide.api.getRun("sync", "skipped")).state).toBe("degraded");

    await page.getByRole("region", { name: "Open circuits" }).getByRole("link").click();
    await page.getByText(/Next probe in \d+[hm]/).waitFor();
    expect(await page.getByRole("button", { name: "Replay" }).count()).toBe(0);
    bide.statuses.delete("partner");
    await press(page, "Reset");
    await confirm(page, "Reset circuit");
    await press(page, "Replay");
    await confirm(page, "Replay");
    await page.getByText("Replayed 1 task in 1 run of sync.").waitFor();
    await page.getByRole("region", { name: "History" }).getByText("Reset", { exact: true }).waitFor();
    expect((await bide.api.getRun("sync", "skipped", wait)).state).toBe("success");
  });

  test("approves, and clears what failed after a preview", async ({ bide, open }) => {
    bide.statuses.set("bank", 500);
    await bide.api.trigger("refund", { runId: "approve" });
    const page = await open("/dags/refund/runs/approve/tasks/approval");
    await page.getByText(/Times out in 2d 23h/).waitFor();
    await press(page, "Send event");
    await page.getByLabel("approved").selectOption("true");
    await confirm(page, "Send");
    await runIs(page, "Failed");

    bide.statuses.delete("bank");
    await press(page, "Clear run");
    await page.getByText("1 task would be cleared").waitFor();
    expect(await page.getByRole("list", { name: "Tasks to clear" }).textContent()).toBe("pay");
    expect((await bide.api.getRun("refund", "approve")).state).toBe("failed");
    await confirm(page, "Clear");
    await runIs(page, "Success");
    expect((await bide.api.getTaskInstance("refund", "approve", "approval")).output).toEqual({ approved: true });
  });

  test("marks a task, cancels a run and deletes it", async ({ bide, open }) => {
    await bide.api.triggerBatch("refund", [{ runId: "mark" }, { runId: "cancel" }]);
    const page = await open("/dags/refund/runs/mark/tasks/approval");
    await press(page, "Mark as…");
    await page.getByRole("dialog").getByLabel("State").selectOption("failed");
    await confirm(page, "Mark");
    await runIs(page, "Failed");

    await page.goto(`${bide.url}/dags/refund/runs/cancel`);
    await press(page, "Cancel");
    await confirm(page, "Cancel run");
    await runIs(page, "Cancelled");
    await press(page, "Delete");
    await confirm(page, "Delete run");
    await expect(bide.api.getRun("refund", "cancel")).rejects.toMatchObject({ status: 404 });
  });

  test("shows who waits for a pool, and lets them in by resizing it", async ({ bide, open }) => {
    await bide.api.resizePool("bank", 0);
    await bide.api.trigger("refund", { runId: "pooled" });
    await bide.api.sendEvent("refund", "pooled", "approval", { approved: true });
    const page = await open("/pools");
    await page.getByRole("link", { name: "refund / pay pooled" }).waitFor();
    await press(page.getByRole("region", { name: "bank" }), "Resize");
    await page.getByLabel("Slots").fill("");
    await confirm(page, "Resize");
    await page.getByText("0 of 2 slots in use").waitFor();
    expect((await bide.api.getRun("refund", "pooled", wait)).state).toBe("success");
  });

  test("previews and follows a backfill, in the DAG's time zone", async ({ open }) => {
    const page = await open("/dags/report", { timezoneId: "Asia/Tokyo" });
    await page.getByText("No runs yet").waitFor();
    await press(page, "Backfill");
    await page.getByLabel("From").fill("2012-02-29T12:01");
    await page.getByLabel("To", { exact: true }).fill("2024-02-29T12:00");
    await page.getByText("3 ticks in this range").waitFor();
    expect(await page.getByRole("list", { name: "Ticks" }).locator("time").first().textContent()).toBe(
      "29 Feb 2016, 12:00",
    );
    await confirm(page, "Start backfill");
    await page.getByText("3 of 3 ticks").waitFor();
  });

  test("searches, filters by tag and pauses, with the filter in the address", async ({ bide, open }) => {
    const page = await open("/");
    const names = () => page.locator(".dag-name a").allTextContents();
    await page.getByLabel("Search DAGs").fill("2027");
    await page.getByText("No DAG matches").waitFor();
    await page.getByLabel("Search DAGs").fill("");
    await press(page, "shop");
    await expect.poll(names).toEqual(["refund"]);
    await page.reload();
    await expect.poll(names).toEqual(["refund"]);
    await page.getByRole("switch", { checked: true }).click();
    await page.getByRole("switch", { checked: false }).waitFor();
    expect((await bide.api.getDag("refund")).paused).toBe(true);
    await bide.api.setPaused("refund", false);
    await page.getByRole("switch", { checked: true }).waitFor();
  });

  test("reaches a task from the grid by keyboard", async ({ bide, open }) => {
    await bide.api.trigger("sync", { runId: "keys", logicalDate: "2999-01-01" }, wait);
    const page = await open("/dags/sync");
    await page.locator('.grid-run[tabindex="0"][href$="/keys"]').focus();
    for (const key of ["ArrowDown", "ArrowDown", "Enter"]) await page.keyboard.press(key);
    await page.getByRole("complementary", { name: "Task store" }).waitFor();
    expect(await page.locator(":focus").textContent()).toBe("store");
  });
});

describe("what it shows", () => {
  test("text that looks like markup stays text", async ({ bide, open }) => {
    const text = '<img src="x" onerror="document.title = 1"><script>document.title = 1</script><b>bold</b>';
    const runId = "<b>a b?c#d%41&é.html";
    await bide.api.trigger("echo", { runId, params: { text } }, wait);
    const page = await open("/dags/echo");
    await page.getByText("& <b>bold</b>").waitFor();
    await page.locator(".grid-run").click();
    await page.getByRole("heading", { name: runId }).waitFor();
    await page.locator(".node", { hasText: "say" }).click();
    await page.reload();
    await page.getByRole("log").getByText(text).waitFor();
    expect(await page.getByRole("region", { name: "Output" }).locator("pre").textContent()).toBe(JSON.stringify(text));
    expect(await page.locator("main").locator("img, script, b").count()).toBe(0);
    await page.locator(".node", { hasText: "constructor" }).click();
    await page.getByRole("complementary").getByText(text, { exact: true }).waitFor();
    expect(await page.locator("main").locator("img, script, b").count()).toBe(0);
  });

  test("a viewer sees no control that changes anything", { timeout: 120_000 }, async ({ bide, open }) => {
    await bide.api.trigger("refund", { runId: "viewed" });
    const controls = async (token: string) => {
      const page = await open("/", { token });
      await loaded(page);
      const counts = [];
      for (const path of ["/", "/dags/report", "/dags/refund/runs/viewed/tasks/approval", "/circuits", "/pools"]) {
        await page.goto(bide.url + path);
        await loaded(page);
        counts.push(await page.locator("main").locator("[role=switch], button.button:not(.graph *)").count());
      }
      return counts;
    };
    expect(await controls(VIEWER_TOKEN)).toEqual([0, 0, 0, 0, 0]);
    expect(await controls(bide.token)).not.toContain(0);
  });

  test("a hidden tab stops asking, and asks again when it is shown", async ({ open }) => {
    const page = await open("/");
    await loaded(page);
    await page.clock.install();
    await page.reload();
    await loaded(page);
    // Headless Chromium has no hidden tabs. Requests are counted in the page, where none can be still on its way.
    const askedWhile = async (visibility: DocumentVisibilityState) => {
      const asked = await page.evaluateHandle((value) => {
        Object.defineProperty(document, "visibilityState", { value, configurable: true });
        document.dispatchEvent(new Event("visibilitychange", { bubbles: true }));
        const counter = { requests: 0 };
        const send = fetch;
        globalThis.fetch = (...request) => (counter.requests++, send(...request));
        return counter;
      }, visibility);
      await page.clock.runFor(20_000);
      return async () => (await asked.jsonValue()).requests;
    };
    const whileHidden = await askedWhile("hidden");
    expect(await whileHidden()).toBe(0);
    await expect.poll(await askedWhile("visible")).toBeGreaterThan(0);
  });

  test("names the cause when something is missing or out of reach", async ({ bide, open }) => {
    const page = await open("/dags/snyc");
    expect(await page.getByRole("alert").textContent()).toContain("snyc");
    await page.goto(`${bide.url}/no/such/page`);
    await page.getByText("There is no page at this address").waitFor();
    await page.getByRole("link", { name: "Pools" }).click();
    await page.getByRole("heading", { name: "bank" }).waitFor();
    await page.context().setOffline(true);
    expect(await page.getByRole("alert").textContent()).toContain("cannot be reached");
    expect(await page.getByRole("heading", { name: "bank" }).count()).toBe(1);
    await page.context().setOffline(false);
    await page.getByRole("alert").waitFor({ state: "detached" });
  });

  test("a mapped task is one node, whose failed item is a click away", async ({ bide, open }) => {
    await bide.api.trigger("mapped", { runId: "map" }, wait);
    const page = await open("/dags/mapped/runs/map");
    await page.locator(".node", { hasText: "1 of 300 failed" }).click();
    expect(await page.locator(".node").count()).toBe(2);
    await page.getByRole("link", { name: "Item 250 is bad" }).click();
    await page.getByRole("complementary", { name: "Task each[250]" }).getByText("Try 1").waitFor();
  });

  test("of 5,000 tasks only those in view are drawn, and any can be found", async ({ open }) => {
    const page = await open("/dags/wide/graph");
    await page.getByLabel("Find a task").fill("task-4321");
    await page.locator(".node", { hasText: "task-4321" }).click();
    await page.getByRole("complementary", { name: "Task task-4321" }).waitFor();
    expect(await page.locator(".node").count()).toBeLessThan(100);
  });
});
