// The dashboard as it is met in production: over HTTPS, behind Access, through an outage, and after days of runs.
import type { Page } from "playwright-core";
import { describe, expect } from "vitest";
import { startEdge } from "./edge.ts";
import { test as base, confirm, loaded, press, runIs, says, wait } from "./harness.ts";

const test = base.extend<{ edge: Awaited<ReturnType<typeof startEdge>> }>({
  edge: async ({ bide }, use) => {
    const edge = await startEdge(bide.miniflare);
    await use(edge);
    await edge.stop();
  },
});

const OPERATOR = { email: "lead@ops.example.com" };
const alerts = (page: Page) => page.getByRole("alert").allInnerTexts();

describe("over HTTPS", () => {
  test("the cookie is Secure, serves an action, and goes with a sign-out", async ({ bide, edge, open }) => {
    const page = await open("/dags/loose", { origin: edge.origin });
    await press(page, "Trigger");
    await confirm(page, "Start run");
    await runIs(page, "Success");
    expect(await page.context().cookies()).toMatchObject([{ secure: true, httpOnly: true, sameSite: "Strict" }]);
    expect((await bide.api.listRuns({ dagId: "loose" })).items).toMatchObject([{ triggeredBy: "operator" }]);
    await press(page, "Sign out");
    await page.getByLabel("Token").waitFor();
    expect(await page.context().cookies()).toEqual([]);
  });
});

describe("behind Access", () => {
  test("there is no sign-in, an operator acts under their address, and others look", async ({ bide, edge, open }) => {
    edge.access = OPERATOR;
    const page = await open("/dags/bare", { origin: edge.origin, token: null });
    await page.getByRole("switch").click();
    await says(page, "Paused bare.");
    expect((await bide.api.listAudit({ dagId: "bare" })).items).toMatchObject([{ actor: OPERATOR.email }]);
    expect(await page.getByRole("button", { name: "Sign out" }).count()).toBe(0);
    expect(await page.context().cookies()).toEqual([]);

    edge.access = { email: "guest@example.com" };
    await page.reload();
    await loaded(page);
    expect(await page.getByTitle("Signed in as guest@example.com").innerText()).toBe("viewer");
    expect(await page.getByRole("switch").count()).toBe(0);
  });

  test("a sign-in that has lapsed is named, and so is the JWT of another application", async ({ edge, open }) => {
    edge.access = OPERATOR;
    const page = await open("/pools", { origin: edge.origin, token: null });
    await loaded(page);
    edge.access = "lapsed";
    await page.getByRole("alert").getByText("Reload the page to sign in again").waitFor();

    edge.access = { ...OPERATOR, aud: "another-app" };
    await page.reload();
    await page.getByLabel("Token").waitFor();
    await expect.poll(() => alerts(page)).toEqual([expect.stringMatching(/Cloudflare Access is not valid.*"aud"/)]);
  });
});

describe("while D1 is down", () => {
  test("a cookie's holder is told so, not asked for a token, and gets back in", async ({ bide, open }) => {
    const page = await open("/runs");
    await loaded(page);
    await bide.whileD1IsDown(async () => {
      await page.getByRole("alert").getByText("This may be out of date. The D1 database").waitFor();
      await page.reload();
      await page.getByRole("alert").getByText("The D1 database").waitFor();
      expect(await page.getByLabel("Token").count()).toBe(0);
    });
    await page.getByRole("heading", { name: "Runs" }).waitFor();
  });

  test("each view names D1 and claims nothing, and a run can still be repaired", async ({ bide, edge, open }) => {
    await bide.api.trigger("refund", { runId: "outage" });
    edge.access = OPERATOR;
    const page = await open("/", { origin: edge.origin, token: null });
    const tabs = ["", "/graph", "/runs", "/durations", "/backfills", "/settings"].map((tab) => `/dags/report${tab}`);
    const run = "/dags/refund/runs/outage";
    const views = ["/", "/runs", "/circuits", "/circuits/report/write", "/audit", ...tabs, run, `${run}/tasks/pay`];
    const visit = async (view: string) => {
      await page.goto(`${edge.origin}/ops/bide${view}`);
      await loaded(page);
      const named = new Set((await alerts(page)).map((text) => (text.includes("The D1 database") ? "D1" : text)));
      return [view, ...named, ...(await page.locator(".empty, .notice[data-tone=good]").allInnerTexts())].join(" ");
    };
    await bide.whileD1IsDown(async () => {
      for (const view of views) expect(await visit(view)).toBe(`${view} D1`);
      for (const view of ["/pools", "/reference"]) expect(await visit(view)).toBe(view);

      await visit(`${run}/tasks/approval`);
      await page.locator(".node", { hasText: "Waits for an event" }).waitFor();
      await press(page, "Send event");
      await page.getByLabel("approved").selectOption("true");
      await confirm(page, "Send");
      await runIs(page, "Success");
    });
    await expect.poll(() => alerts(page)).toEqual([]);
  });
});

test("over days of history, the home page counts a failure for 24 hours from its end", async ({ bide, open }) => {
  const ago = (hours: number) => new Date(Date.now() - hours * 3_600_000).toISOString();
  /** Runs, and then moves the run's end in history. */
  async function ranAt(dagId: string, hoursAgo: number, logicalDate = ago(hoursAgo)) {
    const { runId } = await bide.api.trigger(dagId, { runId: `${hoursAgo}h-ago`, logicalDate }, wait);
    await bide.api.listRuns({ dagId });
    const db = await bide.miniflare.getD1Database("BIDE_DB");
    const move = "update runs set created_at = ?1, started_at = ?1, ended_at = ?1 where dag_id = ?2 and run_id = ?3";
    await db.prepare(move).bind(ago(hoursAgo), dagId, runId).run();
  }
  await Promise.all([
    ...[3, 11, 23, 25, 35, 47, 59, 71, 83, 95, 107, 119].map((hours) => ranAt("falls", hours)),
    ranAt("mute", 49),
    ranAt("stumbles", 5, "2020-01-01T12:00:00Z"),
  ]);
  const page = await open("/", { timezoneId: "UTC" });
  const failed = page.getByRole("region", { name: "Failed or degraded" });
  expect(await failed.locator(".count").innerText()).toBe("4");
  expect(await failed.getByRole("link").allTextContents()).toEqual([
    expect.stringMatching(/^falls3h ago.*and 2 more runs$/),
    expect.stringMatching(/^stumbles5h ago.*failed$/),
  ]);
  const strip = (dagId: string) => page.getByRole("row", { name: dagId }).locator(".run-strip a");
  await strip("stumbles").and(page.getByLabel("1 Jan 2020, 12:00: Failed")).waitFor();
  expect(await strip("mute").count()).toBe(1);
  const runIds = await strip("falls").evaluateAll((links) => links.map((link) => link.getAttribute("href")));
  expect(runIds.map((href) => Number(/(\d+)h-ago/.exec(href!)![1]))).toEqual([95, 83, 71, 59, 47, 35, 25, 23, 11, 3]);
});
