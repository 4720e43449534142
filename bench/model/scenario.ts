import type { PlatformOptions } from "../../src/testing/index.ts";
import type { Target } from "../support/report.ts";

export interface Figure {
  name: string;
  value: number;
  unit: string;
  target?: Target;
}

/** Something to measure on the test kit's model of Cloudflare. It runs on the virtual clock, so a test can use it. */
export type Scenario = (platform: PlatformOptions) => Promise<Figure[]>;

/** The two ends of what is assumed of Cloudflare. */
export const range = {
  fast: { queueDelay: "200ms", callTime: "10ms", commitTime: "5ms" },
  slow: { queueDelay: "5s", callTime: "250ms", commitTime: "40ms", newObjectTime: "800ms", lateAlarms: 0.01 },
} satisfies Record<string, PlatformOptions>;
