import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { onTestFinished } from "vitest";
import { OFFLINE_ENV } from "./bindings.ts";

export const ROOT = resolve(import.meta.dirname, "../..");

export interface CommandOptions {
  cwd?: string;
  env?: Record<string, string | undefined>;
  input?: string | Uint8Array;
}

/** Neither the developer's own server nor their colour settings may reach a test. */
const CLEAN_ENV = { BIDE_URL: undefined, BIDE_TOKEN: undefined, FORCE_COLOR: undefined, NO_COLOR: undefined };

/** Starts a program, which is stopped with its children when the test ends. */
export function start(program: string, args: string[], { cwd = ROOT, env, input }: CommandOptions = {}) {
  const child = spawn(program, args, {
    cwd,
    env: { ...process.env, ...CLEAN_ENV, ...OFFLINE_ENV, ...env },
    detached: true,
  });
  const output = { stdout: "", stderr: "" };
  child.stdout.setEncoding("utf8").on("data", (text: string) => (output.stdout += text));
  child.stderr.setEncoding("utf8").on("data", (text: string) => (output.stderr += text));
  child.stdin.end(input);
  const ended = once(child, "close").then(([code]) => ({ ...output, code: code as number | null }));

  async function stop(): Promise<void> {
    if (child.exitCode === null && child.signalCode === null) process.kill(-child.pid!, "SIGINT");
    await ended;
  }
  onTestFinished(stop);

  /** Resolves with the match as soon as stdout has one, and rejects if the program ends first. */
  function printed(pattern: RegExp): Promise<RegExpExecArray> {
    return new Promise((found, reject) => {
      const look = () => {
        const match = pattern.exec(output.stdout);
        if (match) found(match);
      };
      look();
      child.stdout.on("data", look);
      void ended.then(() => reject(new Error(`It ended without ${pattern}:\n${output.stdout}\n${output.stderr}`)));
    });
  }

  return { output, ended, printed, stop };
}

/** Runs a program that must succeed, and gives its stdout. */
export async function succeed(program: string, args: string[], options?: CommandOptions): Promise<string> {
  const { code, stdout, stderr } = await start(program, args, options).ended;
  if (code !== 0) throw new Error(`${program} ${args.join(" ")} ended with ${code}:\n${stdout}\n${stderr}`);
  return stdout;
}

/** The CLI, from its source. The cache saves stripping the same types at each start. */
export const startCli = (args: string[], options?: CommandOptions) =>
  start(process.execPath, [join(ROOT, "src/cli/main.ts"), ...args], {
    ...options,
    env: { NODE_COMPILE_CACHE: join(ROOT, "node_modules/.cache/cli"), ...options?.env },
  });

/** A folder outside the checkout, removed when the test ends. */
export function scratchFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), "bide-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}
