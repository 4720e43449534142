import type { RunState } from "../client/index.ts";

export const exitCodes = { success: 0, error: 1, degraded: 2, failed: 3, cancelled: 4 } as const;

export const exitCodeOf = (state: RunState): number =>
  state === "queued" || state === "running" ? exitCodes.success : exitCodes[state];
