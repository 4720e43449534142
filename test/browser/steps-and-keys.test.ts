import type { Client } from "bide/client";
import type { Page } from "playwright-core";
import { describe, expect } from "vitest";
import { bytesPerSecond } from "../support/traffic.ts";
import { confirm, faultOf, field, loaded, press, runIs, says, test, VIEWER_TOKEN } from "./harness.ts";

const MARKUP = '<img src="x" onerror="document.title = 1">';

const stepsOf = (page: Page) => page.getByRole("region", { name: "Steps" });
const listed = (page: Page) => stepsOf(page).locator(".step-head strong").allTextContents();
const drawn = (page: Page) => page.locator(".step-line .clip").allTextContents();
const cells = async (page: Page) =>
  (await page.locator(".key-table tbody tr").allInnerTexts()).map((row) => row.split("\t").map((cell) => cell.trim()));
const fact = (page: Page, label: string) =>
  page
    .locator(".facts div", { has: page.getByText(label, { exact: true }) })
    .locator("dd")
    .innerText();

describe("steps", () => {
  test("an item shows its value and its steps, and each event reaches the step it was typed for", async ({
    bide,
    open,
  }) => {
    await bide.api.trigger("stepped", { runId: "items", params: { name: MARKUP } });
    const page = await open("/dags/stepped/runs/items/tasks/ship");
    await page.locator(".items a", { hasText: '"us"' }).press("Enter");
    await expect.poll(() => listed(page)).toEqual([MARKUP, "optional", "settle", "approve"]);
    expect(await drawn(page)).toEqual(await listed(page));
    expect(await page.getByRole("region", { name: "Item" }).locator("pre").innerText()).toBe('"us"');
    await stepsOf(page).getByText(`Error: No ${MARKUP}`).waitFor();
    await stepsOf(page).locator("summary").first().press("Enter");
    await stepsOf(page).getByText('"region": "us"').waitFor();
    expect(await page.locator("main img").count()).toBe(0);

    await press(page, "Send event");
    await field(page, "Value as JSON").fill('{ "ok": "yes" }');
    await press(page, "Send");
    await page
      .getByRole("dialog")
      .getByText(/boolean/)
      .waitFor();
    await bide.api.sendEvent("stepped", "items", "ship", { ok: true }, { step: "approve", mapIndex: 1 });
    await expect.poll(() => listed(page)).toContain("finance");
    await field(page, "Value as JSON").fill('{ "ok": false }');
    await press(page, "Send");
    await page.getByRole("alert").getByText('The step "approve" of task "ship[1]" already has another event').waitFor();
    await press(page, "Close");

    for (const button of ["Send this event", "Send event"]) {
      await press(page, button);
      const step = /"(\w+)"/.exec(await page.getByRole("dialog").locator("h2").innerText())![1];
      await field(page, "Value as JSON").fill(`"for ${step}"`);
      await confirm(page, "Send");
      await says(page, `Sent the event for the step "${step}" of ship[1].`);
    }
    const read = () => bide.api.getTaskInstance("stepped", "items", "ship", { mapIndex: 1 });
    await expect.poll(async () => (await read()).output).toEqual([{ ok: true }, "for legal", "for finance"]);
  });

  test("thousands are paged, the last is one press away, and the page stays light", async ({ bide, open }) => {
    await bide.api.trigger("paged", { runId: "long", params: { pages: 2100 } });
    await expect
      .poll(async () => (await bide.api.getTaskInstance("paged", "long", "pull")).waitingOn?.step)
      .toBe("more");
    const page = await open("/dags/paged/runs/long/tasks/pull");
    await expect.poll(() => listed(page)).toHaveLength(25);
    await press(page, "Last");
    await expect.poll(() => listed(page)).toEqual(["more"]);
    expect(await drawn(page)).toEqual(["more"]);
    await press(page, "Previous");
    await expect.poll(() => listed(page)).toContain("page 2100");
    await stepsOf(page).locator("summary", { hasText: "page 2090" }).click();
    await stepsOf(page).getByText("Rows of page 2090.").waitFor();
    const moved = await bytesPerSecond(page, 4, async () => {
      await page.reload();
      await stepsOf(page).getByText("page 2100").waitFor();
    });
    expect(moved).toBeGreaterThan(500);
    expect(moved).toBeLessThan(50_000);
  });

  test("a caller and its child lead to each other", async ({ bide, open }) => {
    await bide.api.trigger("caller", { runId: "parent" });
    await expect.poll(async () => (await bide.api.getTaskInstance("caller", "parent", "delegate")).hasSteps).toBe(true);
    const page = await open("/dags/caller/runs/parent/tasks/delegate");
    await stepsOf(page)
      .getByRole("link", { name: /^leased \// })
      .click();
    await page.getByText('in its step "sign"').getByRole("link", { name: "caller / delegate" }).click();
    await stepsOf(page).waitFor();
    expect(page.url()).toBe(`${bide.url}/dags/caller/runs/parent/tasks/delegate`);
  });
});

test("the graph marks teardowns and settled edges, and a cancelled run says that it still tears down", async ({
  bide,
  open,
}) => {
  await bide.api.trigger("leased", { runId: "stopped" });
  const page = await open("/dags/leased/runs/stopped");
  await page.locator(".node", { hasText: "Waits for an event" }).waitFor();
  expect(await page.locator(".node", { hasText: "Teardown of cluster" }).getAttribute("title")).toBe("remove");
  for (const kind of ["settled", "teardown"])
    expect((await page.locator(`.graph-edges [data-edge=${kind}]`).getAttribute("d"))?.match(/M/g)).toHaveLength(1);
  await press(page, "Cancel");
  await confirm(page, "Cancel run");
  await says(page, "It ends once its teardowns have run.");
  await page.getByText('Stopped, and still tearing down. The run ends after "remove".').waitFor();
  await bide.api.sendEvent("leased", "stopped", "remove", true, { step: "removed" });
  await runIs(page, "Cancelled");
  expect(await page.getByText("still tearing down").count()).toBe(0);
  await page.goto(`${bide.url}/dags/leased/graph?task=remove`);
  expect(await fact(page, "Teardown of")).toBe("cluster");
});

describe("a DAG's state", () => {
  const valueOf = async (bide: { api: Client }, key: string) => (await bide.api.getState("paged", key)).value;

  test("is added to, searched and deleted from, and a viewer only reads it", async ({ bide, open }) => {
    const key = `a/b?${MARKUP}`;
    await bide.api.setState("paged", "taken", 1);
    const page = await open("/dags/paged/state");
    await press(page, "Add key");
    await field(page, "Key").fill("taken");
    await press(page, "Add");
    await expect.poll(() => faultOf(page, "Value as JSON")).not.toBe("");
    await field(page, "Value as JSON").fill(JSON.stringify(MARKUP));
    await press(page, "Add");
    await page.getByRole("alert").getByText("Nothing was added: this key exists.").waitFor();
    await field(page, "Key").fill(key);
    await confirm(page, "Add");
    expect([await valueOf(bide, "taken"), await valueOf(bide, key)]).toEqual([1, MARKUP]);

    const viewer = await open("/dags/paged/state?q=a/", { token: VIEWER_TOKEN });
    await viewer.getByRole("listitem", { name: key }).waitFor();
    expect(await viewer.locator(".state-entry").count()).toBe(1);
    expect(await viewer.locator("main").locator("img, button").count()).toBe(0);

    await page.getByLabel("Start of a key").fill("a/");
    await press(page.getByRole("listitem", { name: key }), "Delete");
    await confirm(page, "Delete key");
    await expect(valueOf(bide, key)).rejects.toMatchObject({ status: 404 });
  });

  test("an edit overwrites no change that was not shown and agreed to", async ({ bide, open }) => {
    await bide.api.setState("paged", "cursor", "first");
    const page = await open("/dags/paged/state?q=cursor");
    await press(page, "Edit");
    await field(page, "Value as JSON").fill('"mine"');
    // The other change comes when the page can no longer have heard of it.
    await page.route(
      "**/state/cursor?*",
      async (route) => {
        await bide.api.setState("paged", "cursor", "theirs");
        await route.continue();
      },
      { times: 1 },
    );
    await press(page, "Save");
    await page.getByRole("alert").getByText("Nothing was saved").waitFor();
    expect(await valueOf(bide, "cursor")).toBe("theirs");
    const dialog = page.getByRole("dialog");
    await dialog.getByText('"theirs"').waitFor();
    await field(page, "Save mine all the same").check();
    await bide.api.setState("paged", "cursor", "later");
    await dialog.getByText('"later"').waitFor();
    expect(await dialog.getByRole("button", { name: "Save" }).isDisabled()).toBe(true);
    await field(page, "Save mine all the same").check();
    await confirm(page, "Save");
    expect(await valueOf(bide, "cursor")).toBe("mine");
  });
});

describe("keys and labels", () => {
  test("a trigger takes labels and a start, and the run shows them with its key and priority", async ({
    bide,
    open,
  }) => {
    const page = await open("/dags/keyed", { timezoneId: "Asia/Tokyo" });
    await press(page, "Trigger");
    await field(page, "tenant").fill("later");
    await field(page, "urgent").selectOption("true");
    await field(page, "Run id").fill("planned");
    await field(page, "Start at").fill("2999-01-02T03:04");
    await field(page, "Labels").fill("ticket:1\nticket:2");
    await press(page, "Start run");
    expect(await faultOf(page, "Labels")).toContain("given twice");
    await field(page, "Labels").fill(`ticket: ${MARKUP}\n\nurl:https://a.test`);
    await confirm(page, "Start run");
    await says(page, "Queued a run of keyed for 2 Jan 2999, 03:04:00 UTC.");
    expect(await bide.api.getRun("keyed", "planned")).toMatchObject({
      runAt: "2999-01-02T03:04:00.000Z",
      labels: { tenant: "later", ticket: MARKUP, url: "https://a.test" },
    });
    expect(await fact(page, "Priority")).toBe("10");
    expect(await fact(page, "Not before")).toBe("2 Jan 2999, 12:04");

    await bide.api.trigger("leased", { runId: "unlabelled" });
    await bide.api.listRuns({ dagId: "keyed" });
    await page.getByRole("link", { name: `ticket:${MARKUP}` }).click();
    await expect.poll(() => page.locator(".run-id").allTextContents()).toEqual(["planned"]);
    await press(page, `Label ticket:${MARKUP}`);
    await page.getByRole("link", { name: "unlabelled" }).waitFor();
    await bide.api.cancelRun("keyed", "planned");
  });

  test("the queue and the pool are shown by key, and the settings name the options", async ({ bide, open }) => {
    const tenants = ["big", "big", "big", "big", MARKUP];
    const { items } = await bide.api.triggerBatch(
      "keyed",
      tenants.map((tenant) => ({ params: { tenant } })),
    );
    const page = await open("/dags/keyed");
    await page.getByRole("link", { name: "Queue", exact: true }).click();
    await expect
      .poll(() => cells(page))
      .toEqual([
        ["big", "2", "2", expect.stringMatching(/^\d+s$/)],
        [MARKUP, "0", "1", "–"],
      ]);
    await page.getByRole("link", { name: "big" }).click();
    await expect.poll(() => page.locator(".run-id").count()).toBe(4);
    await page.getByRole("link", { name: "Settings" }).click();
    expect(await fact(page, "Active runs of a key")).toBe("Up to 2");
    expect(await fact(page, "Priority")).toBe("From a function");
    await page.goto(`${bide.url}/dags/bouncy/settings`);
    expect([await fact(page, "Debounce"), await fact(page, "Priority"), await fact(page, "Around")]).toEqual([
      "10s",
      "3",
      "Wraps each task",
    ]);
    await page.getByRole("link", { name: "Pools" }).click();
    await expect
      .poll(async () => (await cells(page)).sort((a, b) => Number(a[2]) - Number(b[2])))
      .toEqual([
        [MARKUP, "1 of 1", "0"],
        ["big", "1 of 1", "1"],
      ]);
    await page.locator("summary", { hasText: "big" }).press("Enter");
    await expect.poll(() => page.locator(".key-users a").count()).toBe(2);
    for (const { runId } of items) await bide.api.cancelRun("keyed", runId);
  });

  test("one search, by keyboard alone, finds a DAG, a run id, a key and a label", async ({ bide, open }) => {
    const later = { runAt: "2999-01-01", params: { tenant: "globex" }, labels: { order: MARKUP } };
    await bide.api.triggerBatch(
      "keyed",
      ["inv-77", "inv-771"].map((runId) => ({ runId, ...later })),
    );
    await bide.api.listRuns({ dagId: "keyed" });
    const page = await open("/reference");
    await loaded(page);
    async function search(shortcut: string, text: string) {
      await page.getByRole("dialog").waitFor({ state: "detached" });
      await page.keyboard.press(shortcut);
      await page.getByRole("search").waitFor();
      await page.keyboard.insertText(text);
    }
    for (const [text, path] of [
      ["ounc", "/dags/bouncy"],
      ["inv-77", "/dags/keyed/runs/inv-77"],
      ["GLOB", "/runs?key=globex"],
      ["tenant:globex", "/runs?label=tenant%3Aglobex"],
    ] as const) {
      await search("/", text);
      await page.keyboard.press("Enter");
      await page.waitForURL(bide.url + path);
    }

    await page.getByLabel("Search run ids").press("/");
    expect(await page.getByLabel("Search run ids").inputValue()).toBe("/");
    await search("Control+k", `order:${MARKUP}`);
    await expect
      .poll(() => page.locator(".found strong").allTextContents())
      .toEqual([`order:${MARKUP}`, "inv-771", "inv-77"]);
    for (const key of ["ArrowDown", "ArrowDown", "ArrowDown", "ArrowUp", "Enter"]) await page.keyboard.press(key);
    await page.waitForURL(`${bide.url}/dags/keyed/runs/inv-771`);
    await search("/", "no such thing");
    await page.getByText("Nothing matches.").waitFor();
    await page.keyboard.press("Escape");
    await page.getByRole("dialog").waitFor({ state: "detached" });
  });
});
