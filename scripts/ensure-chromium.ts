// The dashboard's tests drive a real Chromium. This installs Debian's where it may, and else says what to install.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";

const chromium = process.env.CHROMIUM_PATH ?? "/usr/bin/chromium";
const mayInstall = !process.env.CHROMIUM_PATH && process.getuid?.() === 0 && existsSync("/etc/debian_version");

if (!existsSync(chromium) && mayInstall) {
  console.error("Installing Debian's chromium for the browser tests.");
  spawnSync("apt-get update -qq && apt-get install -qq --yes --no-install-recommends chromium", {
    shell: true,
    stdio: "inherit",
    env: { ...process.env, DEBIAN_FRONTEND: "noninteractive" },
  });
}

if (!existsSync(chromium)) {
  console.error(`The browser tests need Chromium, and there is none at ${chromium}.
Install it (on Debian: sudo apt-get install chromium), or set CHROMIUM_PATH to a Chromium or Chrome that you have.
To run the other tests: npx vitest run --project '!browser'`);
  process.exit(1);
}
