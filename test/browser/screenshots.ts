// Redraws docs/images. Run `npx vite build src/dashboard && node test/browser/screenshots.ts`.
import { launchChromium } from "../support/chromium.ts";
import { startShowcase } from "./showcase.ts";

const shots = [
  { name: "run", path: "/dags/billing/runs/eu-january/tasks/extract", colorScheme: "light", height: 880 },
  { name: "home", path: "/", colorScheme: "light", height: 730 },
  { name: "grid", path: "/dags/billing", colorScheme: "dark", height: 660 },
] as const;

const { worker, startLiveRun } = await startShowcase();
const browser = await launchChromium();
try {
  await startLiveRun("eu-january");
  for (const { name, path, colorScheme, height } of shots) {
    const page = await browser.newPage({
      colorScheme,
      viewport: { width: 1400, height },
      locale: "en-GB",
      timezoneId: "Europe/Berlin",
    });
    await page.goto(`${worker.url}${path}#token=${worker.token}`);
    await page.locator("h1").waitFor();
    await page.locator("[aria-busy]").first().waitFor({ state: "detached" });
    // Lets the fonts arrive and history catch up.
    await page.waitForTimeout(1500);
    await page.screenshot({ path: `docs/images/${name}.png` });
    await page.close();
  }
} finally {
  await Promise.all([browser.close(), worker.stop()]);
}
