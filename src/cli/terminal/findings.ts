import type { Check } from "../../client/index.ts";
import { printStateLine } from "./output.ts";

export type NamedFinding = Omit<Check, "name"> & { name: string };

/** A warning passes. */
export const allPass = (findings: NamedFinding[]): boolean => findings.every(({ status }) => status !== "failed");

export function printFindings(findings: NamedFinding[]): void {
  for (const { name, status, detail, mend } of findings) {
    printStateLine(name.padEnd(10), status.padEnd(7), mend === null ? detail : `${detail}\nMend: ${mend}`);
  }
}
