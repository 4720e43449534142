// Times each view of the dashboard in real Chromium, from the start of a page load until it shows its data,
// and counts what it moves while it stays open.
import type { Browser, BrowserContext } from "playwright-core";
import { launchChromium } from "../test/support/chromium.ts";
import { bytesPerSecond } from "../test/support/traffic.ts";

export interface SeededServer {
  /** Where Bide is mounted, with no slash at the end. */
  url: string;
  token: string;
  /** A run of a DAG with 500 tasks and at least 50 runs. */
  graph: { dagId: string; runId: string; taskId: string };
  /** A run in which `taskId` is mapped over 10,000 items. */
  map: { dagId: string; runId: string; taskId: string };
  /** An unfinished run of a DAG with 5,000 tasks. */
  wide?: { dagId: string; runId: string; taskId: string };
}

export interface ViewTiming {
  view: string;
  medianMs: number;
  worstMs: number;
  bytesPerSecond: number;
}

/** A view's name, its path, and an element that exists only once its data is drawn. */
type View = [view: string, path: string, drawn: string];

function viewsOf({ graph, map, wide }: SeededServer): View[] {
  const dagPath = `/dags/${encodeURIComponent(graph.dagId)}`;
  const runPath = (run: typeof graph): string =>
    `/dags/${encodeURIComponent(run.dagId)}/runs/${encodeURIComponent(run.runId)}`;
  const taskPath = (run: typeof graph): string => `${runPath(run)}/tasks/${encodeURIComponent(run.taskId)}`;
  const wideViews: View[] = wide
    ? [
        ["grid of 5,000 tasks", `/dags/${encodeURIComponent(wide.dagId)}`, "a.grid-cell"],
        ["run of 5,000 tasks", runPath(wide), ".node small"],
        ["task of 5,000", taskPath(wide), ".task-panel .badge"],
      ]
    : [];
  return [
    ["home", "/", ".dag-name"],
    ["runs", "/runs", "tbody tr"],
    ["grid", dagPath, "a.grid-cell"],
    ["graph", `${dagPath}/graph`, ".node"],
    ["durations", `${dagPath}/durations`, ".durations a"],
    ["state", `${dagPath}/state`, ".list"],
    ["queue by key", `${dagPath}/queue`, ".list"],
    ["run", runPath(graph), ".node small"],
    ["task", taskPath(graph), ".task-panel .try"],
    ["mapped task", taskPath(map), ".items a"],
    ["circuits", "/circuits", ".card"],
    ["pools", "/pools", ".card"],
    ["audit", "/audit", ".card"],
    ["API reference", "/reference", ".operation"],
    ...wideViews,
  ];
}

const VIEWPORT = { width: 1440, height: 900 };

declare const document: { querySelector(selector: string): unknown };

/** Runs in the page on every frame, and gives the time since the load began once nothing is still loading. */
const readyAt = (drawn: string): number | false =>
  document.querySelector(drawn) !== null && document.querySelector("[aria-busy]") === null && performance.now();

async function timeLoad(context: BrowserContext, url: string, drawn: string): Promise<number> {
  const page = await context.newPage();
  await page.goto(url, { waitUntil: "commit" });
  const readyMs = await (await page.waitForFunction(readyAt, drawn)).jsonValue();
  const errors = await page.getByRole("alert").allTextContents();
  await page.close();
  if (errors.length > 0) throw new Error(`${url} shows an error: ${errors.join(" ")}`);
  return Number(readyMs);
}

/** On the page's clock. Long enough for the largest answers to be asked for again. */
const OPEN_SECONDS = 60;

/** In a context of its own, since a clock is set for all the pages of one. */
async function measureTraffic(browser: Browser, url: string, drawn: string): Promise<number> {
  const page = await browser.newPage({ viewport: VIEWPORT });
  const moved = await bytesPerSecond(page, OPEN_SECONDS, async () => {
    await page.goto(url);
    await page.locator(drawn).first().waitFor();
  });
  await page.close();
  return moved;
}

/** Each load is a new tab of a signed-in browser that has the dashboard's files in its cache, and no data. */
export async function timeDashboard(server: SeededServer, rounds = 5): Promise<ViewTiming[]> {
  const browser = await launchChromium();
  try {
    const context = await browser.newContext({ viewport: VIEWPORT });
    const signIn = `#token=${encodeURIComponent(server.token)}`;
    await timeLoad(context, `${server.url}/${signIn}`, ".dag-name");
    const timings: ViewTiming[] = [];
    for (const [view, path, drawn] of viewsOf(server)) {
      const loadsMs: number[] = [];
      for (let round = 0; round < rounds; round++) loadsMs.push(await timeLoad(context, server.url + path, drawn));
      loadsMs.sort((a, b) => a - b);
      timings.push({
        view,
        medianMs: loadsMs[Math.floor(rounds / 2)] ?? NaN,
        worstMs: Math.max(...loadsMs),
        bytesPerSecond: await measureTraffic(browser, server.url + path + signIn, drawn),
      });
    }
    return timings;
  } finally {
    await browser.close();
  }
}
