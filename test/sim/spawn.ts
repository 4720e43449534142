import { execFile } from "node:child_process";
import { join } from "node:path";
import type { Summary } from "./run.ts";

/** Runs the simulator in a Node of its own, which is faster than vitest's loader and lets a bug be planted. */
export function runSimulator(...options: string[]): Promise<{ summary: Summary; report: string }> {
  return new Promise((resolve, reject) => {
    const command = [join(import.meta.dirname, "run.ts"), ...options];
    execFile(process.execPath, command, { maxBuffer: 2 ** 26 }, (error, stdout) => {
      const lines = stdout.trim().split("\n");
      const last = lines.pop()!;
      if (last.startsWith('{"seeds"')) resolve({ summary: JSON.parse(last) as Summary, report: lines.join("\n") });
      else reject(error ?? new Error(`The simulator printed no summary: ${stdout}`));
    });
  });
}
