import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createClient } from "bide/client";
import type { BrowserContextOptions, Page } from "playwright-core";
import { test as base, expect } from "vitest";
import { launchChromium } from "../support/chromium.ts";
import { startWorker } from "../support/server.ts";
import { ACCESS_KEYS, ACCESS_VARS } from "./edge.ts";
import { playServices } from "./services.ts";

export const VIEWER_TOKEN = "viewer+token/0123456789abcdef0123456789";
export const TRIGGER_TOKEN = "trigger-token-0123456789abcdef0123456789";

const BASE_PATH = "/ops/bide";

export const wait = { wait: "50s" };

/** Not dist/dashboard, which may be stale, or be built again by another test while these run. */
function buildDashboard() {
  const folder = mkdtempSync(join(tmpdir(), "bide-dashboard-"));
  // Vite's command allows one build at a time, so this calls its API.
  const options = JSON.stringify({
    root: "src/dashboard",
    logLevel: "warn",
    build: { outDir: folder, emptyOutDir: false },
  });
  execFileSync(process.execPath, ["--input-type=module", "-e", `await (await import("vite")).build(${options})`]);
  return folder;
}

async function startBide() {
  const assets = buildDashboard();
  const { statuses, outbound: services } = playServices();
  const outbound = (request: Request) =>
    request.url === ACCESS_KEYS.url ? Response.json({ keys: ACCESS_KEYS.keys }) : services(request);
  const vars = { ...ACCESS_VARS, BIDE_VIEWER_TOKEN: VIEWER_TOKEN, BIDE_TRIGGER_TOKEN: TRIGGER_TOKEN };
  const [worker, browser] = await Promise.all([
    startWorker({ main: "test/browser/worker.ts", assets, vars, outbound, onLog: () => {} }),
    launchChromium(),
  ]);
  const url = worker.url + BASE_PATH;
  const api = createClient({ baseUrl: url, token: worker.token });
  const stop = async () => {
    await Promise.all([browser.close(), worker.stop()]);
    rmSync(assets, { recursive: true });
  };
  async function whileD1IsDown(look: () => Promise<void>) {
    await worker.fetch("/d1/down");
    await look().finally(() => worker.fetch("/d1/up"));
  }
  return { url, token: worker.token, miniflare: worker.miniflare, api, statuses, browser, whileD1IsDown, stop };
}

type Open = (
  path: string,
  options?: BrowserContextOptions & { token?: string | null; origin?: string },
) => Promise<Page>;

/** `open` gives a signed-in page. The test fails if that page throws, breaks its policy or asks another host. */
export const test = base.extend<{ bide: Awaited<ReturnType<typeof startBide>>; open: Open }>({
  bide: [
    // oxlint-disable-next-line no-empty-pattern -- Vitest reads a fixture's needs from this pattern.
    async ({}, use) => {
      const bide = await startBide();
      await use(bide);
      await bide.stop();
    },
    { scope: "file" },
  ],
  open: async ({ bide }, use) => {
    const faults: string[] = [];
    await use(async (path, { token = bide.token, origin, ...options } = {}) => {
      const url = origin ? origin + BASE_PATH : bide.url;
      const context = await bide.browser.newContext({
        locale: "en-GB",
        // The certificate of edge.ts is its own.
        ignoreHTTPSErrors: origin !== undefined,
        reducedMotion: "reduce",
        viewport: { width: 1400, height: 900 },
        ...options,
      });
      const page = await context.newPage();
      page.on("pageerror", (error) => faults.push(error.message));
      page.on(
        "console",
        (message) => message.text().includes("Content Security Policy") && faults.push(message.text()),
      );
      page.on("request", (request) => request.url().startsWith(url) || faults.push(`Asked for ${request.url()}`));
      await page.goto(url + path + (token === null ? "" : `#token=${token}`));
      return page;
    });
    await Promise.all(bide.browser.contexts().map((context) => context.close()));
    expect(faults).toEqual([]);
  },
});

export const press = (page: Pick<Page, "getByRole">, name: string) =>
  page.getByRole("button", { name, exact: true }).click();

export const field = (page: Page, label: string) => page.getByRole("dialog").getByLabel(label, { exact: true });
export const faultOf = (page: Page, label: string) => field(page, label).locator("..").locator(".fault").innerText();

/** Submits the open dialog, and waits for it to close. */
export async function confirm(page: Page, name: string) {
  await press(page.getByRole("dialog"), name);
  await page.getByRole("dialog").waitFor({ state: "detached" });
}

/** Waits for what an action did, or for another message that floats over the page. */
export const says = (page: Page, text: string) =>
  page.getByRole("status", { name: "Messages" }).getByText(text).waitFor();

export const runIs = (page: Page, state: string) =>
  page.locator(".page-head").getByRole("status").getByText(state).waitFor();

export async function loaded(page: Page) {
  await page.locator("h1").waitFor();
  await page.waitForFunction(() => !document.querySelector("[aria-busy]"));
}
