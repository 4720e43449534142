import type { Page } from "playwright-core";

const STEPS_PER_SECOND = 2;

/** Counts the bodies of a page's answers from the API, before any compression. */
function countTraffic(page: Page): () => Promise<number> {
  const bodies: Promise<number>[] = [];
  page.on("request", (request) => {
    if (request.url().includes("/api/v1/"))
      bodies.push(
        request
          .response()
          .then(async (reply) => (await reply?.body())?.length ?? 0)
          .catch(() => 0),
      );
  });
  // Waits for the requests that are under way, and for those that they lead to.
  return async () => {
    let sizes: number[] = [];
    while (sizes.length < bodies.length) sizes = await Promise.all(bodies);
    return sizes.reduce((sum, size) => sum + size, 0);
  };
}

/**
 * What a page moves after `load`, over some seconds of its own clock. That clock moves only when no request is under
 * way, so a slow machine does not lower the figure.
 */
export async function bytesPerSecond(page: Page, seconds: number, load: () => Promise<unknown>): Promise<number> {
  await page.clock.install();
  const bytes = countTraffic(page);
  await load();
  await page.locator("[aria-busy]").first().waitFor({ state: "detached" });
  // Far enough ahead not to be past by the time the page hears of it.
  await page.clock.pauseAt((await page.evaluate(() => Date.now())) + 60_000);
  const atStart = await bytes();
  for (let step = 0; step < seconds * STEPS_PER_SECOND; step++) {
    await page.clock.runFor(1000 / STEPS_PER_SECOND);
    await bytes();
  }
  return ((await bytes()) - atStart) / seconds;
}
