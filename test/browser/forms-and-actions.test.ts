import type { Page } from "playwright-core";
import { describe, expect } from "vitest";
import { confirm, faultOf, field, press, runIs, says, test, wait } from "./harness.ts";

const shownRunId = (page: Page) => page.locator("h1").innerText();

/** The next POST to `url` that is no dry run gets no reply. */
async function loseReply(page: Page, url: string, { arrives = true } = {}) {
  let lost = false;
  await page.route(url, async (route) => {
    const request = route.request();
    if (lost || request.method() !== "POST" || request.postDataJSON().dryRun) return route.fallback();
    lost = true;
    if (arrives) await route.fetch();
    await route.abort();
  });
}

describe("forms", () => {
  test("an untouched form runs with the API's defaults, and each type has its control", async ({ bide, open }) => {
    const page = await open("/dags/form");
    await press(page, "Trigger");
    expect(await field(page, "text").inputValue()).toBe("One.\n\nTwo.\n\nThree.");
    expect(await field(page, "owner").getAttribute("class")).toBe("text");
    expect(await field(page, "tier").locator("option").allTextContents()).toEqual(["Not set", "free", "paid", "null"]);
    await confirm(page, "Start run");
    await runIs(page, "Success");
    const { params } = await bide.api.trigger("form", {}, wait);
    expect((await bide.api.getRun("form", await shownRunId(page))).params).toEqual(params);
  });

  test("wrong values survive a change of editor, and each gets its message", async ({ bide, open }) => {
    const page = await open("/dags/form");
    await press(page, "Trigger");
    await field(page, "Run id").fill("wrong");
    await press(page, "Edit as JSON");
    await field(page, "Params as JSON").fill("{ broken");
    await press(page, "Edit as a form");
    expect(await faultOf(page, "Params as JSON")).toContain("not valid JSON");
    await field(page, "Params as JSON").fill('{ "mode": "SLOW", "dry": "false", "count": 0, "titel": "x" }');
    await press(page, "Edit as a form");
    await press(page, "Start run");
    await expect.poll(() => faultOf(page, "mode")).toContain('"fast"|"slow"');
    expect(await faultOf(page, "dry")).toContain("expected boolean");
    expect(await faultOf(page, "count")).toContain(">=1");
    expect(await faultOf(page, "titel")).toContain("no such key");
    expect(await page.locator(":focus").getAttribute("name")).toBe("params.mode");

    await field(page, "count").fill("9007199254740993");
    await press(page, "Start run");
    expect(await faultOf(page, "count")).toContain("9007199254740993 is too large to be kept exactly");
    await expect(bide.api.getRun("form", "wrong")).rejects.toMatchObject({ status: 404 });
  });

  test.for([
    ["form", { text: "a\r\nb", title: "", owner: null }],
    ["loose", { name: "", extra: [1, ""] }],
    ["bare", { any: "thing\n" }],
  ] as const)("Trigger again sends the very same params: %s", async ([dagId, given], { bide, open }) => {
    const { params } = await bide.api.trigger(dagId, { runId: "first", params: given }, wait);
    const page = await open(`/dags/${dagId}/runs/first`);
    await press(page, "Trigger again");
    await field(page, "Run id").fill("again");
    await confirm(page, "Start run");
    expect(params).toMatchObject(given);
    expect((await bide.api.getRun(dagId, "again")).params).toEqual(params);
  });

  test("an event's faults are at its fields, and someone else's answer is named", async ({ bide, open }) => {
    await bide.api.trigger("review", { runId: "early" });
    const page = await open("/dags/review/runs/early/tasks/verdict");
    await press(page, "Send event");
    await field(page, "score").fill("6");
    await press(page, "Send");
    await expect.poll(() => faultOf(page, "score")).toContain("<=5");
    expect(await faultOf(page, "by")).toContain("expected string");

    await bide.api.sendEvent("review", "early", "verdict", { score: 1, by: "Ann" });
    await page.getByRole("dialog").getByText("already been answered, by operator").waitFor();
    expect(await field(page, "score").inputValue()).toBe("6");
    await confirm(page, "Close");
    await page.getByText("Kept, from operator").waitFor();
    await expect.poll(() => page.locator(":focus").getAttribute("aria-label")).toBe("Task verdict");
  });
});

describe("actions", () => {
  test("a run starts once if its reply is lost, and an id that exists starts nothing", async ({ bide, open }) => {
    const page = await open("/dags/nap");
    await loseReply(page, "**/dags/nap/runs");
    await press(page, "Trigger");
    await press(page, "Start run");
    await page.getByRole("dialog").getByText("may have arrived").waitFor();
    await confirm(page, "Start run");
    await says(page, "Started a run of nap.");
    const runId = await shownRunId(page);

    await press(page, "Trigger again");
    await field(page, "Run id").fill(runId);
    await press(page, "Start run");
    await page.getByRole("dialog").getByText("Nothing was started").waitFor();
    expect((await bide.api.listRuns({ dagId: "nap" })).items).toMatchObject([{ runId }]);
  });

  test("a double click on Start run starts one", async ({ bide, open }) => {
    const page = await open("/dags/falls");
    await press(page, "Trigger");
    await page.getByRole("button", { name: "Start run" }).dblclick();
    await runIs(page, "Failed");
    expect((await bide.api.listRuns({ dagId: "falls" })).items).toHaveLength(1);
  });

  test("a backfill is in its DAG's zone, starts once, and can be made up after a cancel", async ({ bide, open }) => {
    const page = await open("/dags/tokyo/settings", { timezoneId: "America/New_York" });
    await page.getByText("1 Jan 2000, 00:00 (Asia/Tokyo)").waitFor();
    await page.locator(".facts > div", { hasText: "No tick on" }).getByText("29 Feb 2012").waitFor();
    await loseReply(page, "**/backfills");
    await press(page, "Backfill");
    await page.getByText("In Asia/Tokyo, the DAG's zone").waitFor();
    await field(page, "From").fill("2020-02-29T09:00");
    await field(page, "To").fill("2016-02-29T09:00");
    await expect.poll(() => faultOf(page, "To")).toContain("before the start");
    await field(page, "To").fill("2024-02-29T09:00");
    await page.getByText("2 ticks in this range. 2 would run.").waitFor();
    await press(page, "Start backfill");
    await page.getByRole("dialog").getByText("may have arrived").waitFor();
    await confirm(page, "Start backfill");
    expect((await bide.api.listBackfills("tokyo")).items).toMatchObject([{ from: "2020-02-29T00:00:00.000Z" }]);

    await bide.api.setPaused("tokyo", true);
    await page.getByText("It starts no run until the DAG is unpaused.").waitFor();
    await bide.api.setPaused("tokyo", false);
    await press(page, "Cancel");
    await page.getByText("That also cancels its 2 unfinished runs").waitFor();
    await confirm(page, "Cancel backfill");
    await press(page, "Make up");
    await page.getByText("2 ticks in this range. 2 would run.").waitFor();
    await confirm(page, "Start backfill");
    expect((await bide.api.listRuns({ dagId: "tokyo" })).items.map(({ state }) => state)).not.toContain("cancelled");
  });

  test("a clear takes a map's failed items, counts items, and waits for its preview", async ({ bide, open }) => {
    await bide.api.trigger("mapped", { runId: "clear" }, wait);
    const page = await open("/dags/mapped/runs/clear/tasks/each");
    await press(page, "Clear task");
    await page.getByText("1 task with 1 item would be cleared").waitFor();
    const slow = Promise.withResolvers<void>();
    await page.route("**/clear/clear", (route) => slow.promise.then(() => route.fallback()));
    await page.getByLabel("Only what failed").uncheck();
    expect(await page.getByRole("button", { name: "Clear", exact: true }).isDisabled()).toBe(true);
    expect(await page.getByText("would be cleared").count()).toBe(0);
    slow.resolve();
    await page.getByText("each (300 of 300 items)").waitFor();

    await page.getByLabel("Only what failed").check();
    await page.getByLabel("New idempotency keys").check();
    await confirm(page, "Clear");
    await says(page, "Cleared 1 task with 1 item.");
    expect((await bide.api.listAudit({ dagId: "mapped" })).items[0]?.detail).toBe("Cleared, with new keys, each[250]");
  });

  test.for([true, false])("a clear with no reply is made once, if it arrived: %s", async (arrives, { bide, open }) => {
    const runId = `arrived-${arrives}`;
    await bide.api.trigger("stumbles", { runId }, wait);
    const page = await open(`/dags/stumbles/runs/${runId}`);
    await loseReply(page, `**/${runId}/clear`, { arrives });
    await press(page, "Clear run");
    await page.getByLabel("Only what failed").uncheck();
    await press(page, "Clear");
    await page.getByRole("dialog").getByText("may have arrived").waitFor();
    await bide.api.getRun("stumbles", runId, wait);
    await press(page, "Clear");
    await page.getByText(arrives ? "the first clear seems to have arrived" : "Cleared 1 task.").waitFor();
    await bide.api.getRun("stumbles", runId, wait);
    expect((await bide.api.getTaskInstance("stumbles", runId, "fail")).tryNumber).toBe(2);
  });

  test("a mark gives an output, and a deleted run is gone after Back", async ({ bide, open }) => {
    await bide.api.trigger("mute", { runId: "marked" }, wait);
    const page = await open("/dags/mute/runs/marked/tasks/a");
    await press(page, "Mark as…");
    await field(page, "Output as JSON").fill('{ "rows": 3 }');
    await confirm(page, "Mark");
    await says(page, "Marked a as success.");
    expect((await bide.api.getTaskInstance("mute", "marked", "a")).output).toEqual({ rows: 3 });

    await press(page, "Delete");
    await confirm(page, "Delete run");
    await page.goBack();
    await page.getByRole("alert").getByText("marked").waitFor();
    expect(await page.getByRole("button", { name: /Delete|Clear/ }).count()).toBe(0);
  });

  test("a double click pauses once, and a failure moves nothing", async ({ bide, open }) => {
    const page = await open("/?q=bare");
    const toggle = page.getByRole("switch");
    await toggle.click();
    await page.getByRole("switch", { checked: false, disabled: false }).waitFor();
    await page.mouse.down({ clickCount: 2 });
    await page.mouse.up({ clickCount: 2 });
    await says(page, "Paused bare.");
    expect((await bide.api.getDag("bare")).paused).toBe(true);

    const row = page.getByRole("row", { name: "bare" });
    const before = (await row.boundingBox())?.height;
    await page.route("**/dags/bare", (route) => route.abort());
    await toggle.click();
    await says(page, "cannot be reached");
    expect((await row.boundingBox())?.height).toBe(before);
  });

  test("an error that comes after Escape is still shown", async ({ open }) => {
    const page = await open("/dags/loose");
    const hang = Promise.withResolvers<void>();
    await page.route("**/dags/loose/runs", (route) => hang.promise.then(() => route.abort()));
    await press(page, "Trigger");
    await press(page, "Start run");
    await page.keyboard.press("Escape");
    await page.locator("dialog").waitFor({ state: "detached" });
    hang.resolve();
    await says(page, "cannot be reached");
    expect(await page.locator(":focus").textContent()).toBe("Trigger");
  });

  test("a shared circuit names its DAGs and counts its skips, before and after", async ({ bide, open }) => {
    await bide.api.openCircuit("north", "ship");
    for (const dagId of ["north", "south"]) await bide.api.trigger(dagId, { runId: "skipped" }, wait);
    const page = await open("/circuits/north/ship");
    await press(page, "Reset");
    await page.getByText("It is shared by north and south.").waitFor();
    await confirm(page, "Reset circuit");
    await says(page, "It is closed for north and south.");
    await press(page, "Replay");
    await page.getByText("2 tasks in 2 runs of north and south would run again.").waitFor();
    expect((await bide.api.getRun("south", "skipped")).state).toBe("degraded");
    await confirm(page, "Replay");
    await says(page, "Replayed 2 tasks in 2 runs of north and south.");
    await press(page, "Replay");
    await page.getByText("There is nothing to replay.").waitFor();
    await confirm(page, "Close");

    await bide.api.openCircuit("north", "ship", { duration: "1ms" });
    await page.getByText("The next task runs as a probe").waitFor();
    expect(await page.getByRole("button", { name: "Replay" }).count()).toBe(1);
  });

  test("a key that no circuit has had is pointed out, and an open circuit takes a window", async ({ bide, open }) => {
    const page = await open("/circuits/tenants/bill?key=acme");
    await press(page, "Open");
    await page.getByRole("dialog").getByText("No circuit has had this key").waitFor();
    await field(page, "For how long").fill("soon");
    await press(page, "Open circuit");
    await expect.poll(() => faultOf(page, "For how long")).toContain("soon");
    await field(page, "For how long").fill("");
    await confirm(page, "Open circuit");
    await page.getByText("Open until it is reset", { exact: true }).waitFor();
    const card = await page.getByRole("region", { name: "Circuit tenants" }).innerText();
    expect(card).toContain("Tasks wait, and fail after 2h");
    expect(card).not.toMatch(/Probes after|0 of 2 failures/);

    await bide.api.trigger("tenants", { params: { tenant: "acme" } });
    await page.locator(".facts > div", { hasText: "Waiting" }).getByText("1 task").waitFor();

    await press(page, "Keep open for…");
    await field(page, "For how long").fill("3h");
    await confirm(page, "Keep open");
    await page.getByText(/Next probe in [23]h/).waitFor();
  });
});
