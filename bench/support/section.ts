import type { Report } from "./report.ts";

export interface SectionContext {
  report: Report;
  /** Small sizes and few samples: enough to see that the section works. */
  quick: boolean;
  /** The section's cases that were asked for: all of them, if none was named. */
  cases: string[];
  /** The engines that `peers` measures. */
  peers: string[];
}

export interface Section {
  name: string;
  about: string;
  cases?: string[];
  /** Left out unless it is named, or `--all` is given. */
  long?: boolean;
  /** The manual has no table for it. */
  printsOnly?: boolean;
  run(context: SectionContext): Promise<void>;
}
