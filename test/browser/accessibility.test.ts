import axe from "axe-core";
import type { Page } from "playwright-core";
import { describe, expect } from "vitest";
import { loaded, press, test, wait } from "./harness.ts";

describe("accessibility", () => {
  async function findings(page: Page) {
    await loaded(page);
    await page.evaluate(axe.source);
    const { violations } = await page.evaluate(() =>
      (globalThis as unknown as { axe: typeof axe }).axe.run({ resultTypes: ["violations"] }),
    );
    const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
    const overflow = await page.evaluate(() => document.documentElement.scrollWidth > innerWidth);
    return [
      ...serious.flatMap(({ id, nodes }) =>
        nodes.map((node) => `${page.url()} ${id}: ${node.html} ${node.failureSummary}`),
      ),
      ...(overflow ? [`${page.url()} is wider than the screen`] : []),
    ];
  }

  const views = [
    "/",
    "/runs",
    "/circuits",
    "/circuits/report/write",
    "/pools",
    "/audit",
    "/reference",
    "/dags/sync",
    "/dags/sync/graph?task=pull",
    "/dags/sync/durations",
    "/dags/report/backfills",
    "/dags/report/settings",
    "/dags/sync/runs/axe/tasks/pull",
    "/dags/refund/runs/axe",
    "/dags/stepped/runs/axe/tasks/ship?item=0",
    "/dags/keyed/state",
    "/dags/keyed/queue",
  ];

  test.for([
    { name: "light, on a desk", colorScheme: "light", viewport: { width: 1400, height: 900 } },
    { name: "dark, on a phone", colorScheme: "dark", viewport: { width: 375, height: 720 } },
  ] as const)(
    "axe finds nothing serious in any view: $name",
    { timeout: 180_000 },
    async ({ colorScheme, viewport }, { bide, open }) => {
      await bide.api.trigger("sync", { runId: "axe" }, wait);
      await bide.api.trigger("refund", { runId: "axe" });
      await bide.api.trigger("stepped", { runId: "axe" });
      await bide.api.trigger("keyed", { runId: "axe", runAt: "2999-01-01" });
      await bide.api.setState("keyed", "cursor", "long ".repeat(50));
      await bide.api.openCircuit("report", "write", { reason: "Maintenance", duration: "2h" });
      const page = await open("/", { colorScheme, viewport, token: null });
      const found = await findings(page);
      await page.getByLabel("Token").fill(bide.token);
      await press(page, "Sign in");
      await page.getByRole("navigation", { name: "Sections" }).waitFor();
      for (const view of views) {
        await page.goto(bide.url + view);
        found.push(...(await findings(page)));
      }
      await page.goto(`${bide.url}/dags/sync`);
      await press(page, "Trigger");
      found.push(...(await findings(page)));
      await press(page, "Close");
      await press(page, "Search");
      await page.getByRole("search").getByRole("textbox").fill("axe");
      await page.locator(".found a").first().waitFor();
      found.push(...(await findings(page)));
      expect(found).toEqual([]);
    },
  );
});
