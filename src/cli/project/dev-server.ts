// `wrangler dev`, plus what it leaves to the user: a token, a link that signs in, and schedules that start.
import { type ChildProcess, fork } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { appendFileSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { createInterface } from "node:readline";
import type { Readable, Writable } from "node:stream";
import { stripVTControlCharacters } from "node:util";
import { ADDRESS_FILE, localVars, VARS_FILE } from "./local.ts";
import { WRANGLER_ENV, wranglerPath } from "./wrangler.ts";
import { harmless } from "../terminal/harmless.ts";
import { print, printFields } from "../terminal/output.ts";

const WAKE_EVERY_MS = 5_000;

/** Lines of wrangler's that would bury the user's own. */
const NOISE = [
  // Requests and tickets that went well.
  /^\[wrangler:info\] (QUEUE |[A-Z]+ \S+ [23]\d\d )/,
  // The table of bindings, printed again at each reload.
  /^(Your Worker has access to|Binding {2,}Resource|env\.\w+ .* {2,}(local|remote)|⎔ Connection status|$)/,
  // A warning that does not hold here, since alarms start the scheduled runs.
  /Scheduled Workers are not automatically|To manually trigger a scheduled|local\/scheduled"|#test-cron-triggers-locally/,
];

export interface DevOptions {
  port?: number;
  basePath?: string;
}

/** The local value of a secret, made at random if there is none. It is valid base64, as Standard Webhooks asks. */
export function ensureSecret(name: string): string {
  const existing = localVars(".")[name];
  if (existing) return existing;
  const value = randomBytes(24).toString("hex");
  const lineIsOpen = existsSync(VARS_FILE) && !readFileSync(VARS_FILE, "utf8").endsWith("\n");
  appendFileSync(VARS_FILE, `${lineIsOpen ? "\n" : ""}${name}=${value}\n`, { mode: 0o600 });
  return value;
}

function relay(input: Readable, output: Writable): void {
  createInterface({ input }).on("line", (styled) => {
    const line = stripVTControlCharacters(styled);
    if (!NOISE.some((pattern) => pattern.test(line))) output.write(`${harmless(line)}\n`);
  });
}

/** This process lives exactly as long as wrangler does. */
function startWrangler(path: string, args: string[]): ChildProcess {
  const wrangler = fork(path, ["dev", "--show-interactive-dev-session=false", ...args], {
    env: { ...WRANGLER_ENV, ...process.env },
    stdio: ["ignore", "pipe", "pipe", "ipc"],
  });
  relay(wrangler.stdout as Readable, process.stdout);
  relay(wrangler.stderr as Readable, process.stderr);
  for (const signal of ["SIGINT", "SIGTERM"] as const) process.on(signal, () => wrangler.kill(signal));
  wrangler.on("close", (code) => process.exit(code ?? 1));
  return wrangler;
}

async function originOnceReady(wrangler: ChildProcess): Promise<string> {
  const [message] = (await once(wrangler, "message")) as [string];
  return `http://localhost:${(JSON.parse(message) as { port: number }).port}`;
}

/** No cron trigger fires locally. In its place, the first request after each reload registers the schedules. */
function keepAwake(baseUrl: string): void {
  fetch(`${baseUrl}/healthz`, { method: "HEAD" })
    .catch(() => {}) // It is reloading, or broken, which wrangler reports.
    .finally(() => setTimeout(() => keepAwake(baseUrl), WAKE_EVERY_MS));
}

function publishAddress(url: string): void {
  mkdirSync(dirname(ADDRESS_FILE), { recursive: true });
  writeFileSync(ADDRESS_FILE, url);
  process.on("exit", () => rmSync(ADDRESS_FILE, { force: true }));
}

/** Resolves once the server answers. */
export async function startDevServer(
  wranglerArguments: string[],
  { port, basePath = "" }: DevOptions,
): Promise<{ baseUrl: string; token: string }> {
  const path = wranglerPath();
  const token = ensureSecret("BIDE_TOKEN");
  const wrangler = startWrangler(path, [...(port === undefined ? [] : [`--port=${port}`]), ...wranglerArguments]);
  const origin = await originOnceReady(wrangler);
  const baseUrl = new URL(basePath, origin).href.replace(/\/$/, "");
  publishAddress(baseUrl);
  keepAwake(baseUrl);

  print();
  printFields({
    Dashboard: `${baseUrl}/#token=${encodeURIComponent(token)}`,
    API: `${baseUrl}/api/v1, with the BIDE_TOKEN in ${VARS_FILE}`,
  });
  print();
  return { baseUrl, token };
}
