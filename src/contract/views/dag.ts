import { z } from "zod";
import { time } from "./common.ts";

export const reprocessModes = ["none", "failed", "all"] as const;
export type Reprocess = (typeof reprocessModes)[number];

export const backfillView = z
  .object({
    backfillId: z.string().nullable().describe("Null for a dry run."),
    dagId: z.string(),
    state: z.enum(["dry_run", "running", "paused", "finished", "cancelled"]),
    from: time,
    to: time,
    maxActiveRuns: z.int(),
    reprocess: z.enum(reprocessModes).describe('"failed" also takes degraded and cancelled runs.'),
    fresh: z.boolean().describe("The runs that run again get new idempotency keys."),
    createdAt: time,
    createdBy: z.string(),
    endedAt: time.nullable(),
    total: z
      .int()
      .describe("Ticks in the range. One that takes several runs, after a change of schedule, counts for each."),
    skipped: z.int().describe("Ticks whose run was left as it is."),
    active: z.int(),
    succeeded: z.int(),
    failed: z.int().describe("Runs that ended failed, degraded or cancelled."),
    preview: z
      .array(
        z.object({
          logicalDate: time,
          action: z.enum(["create", "rerun", "skip"]),
          joins: z.array(z.string()).optional().describe("The tasks that a run gains when it runs again."),
          leaves: z.array(z.string()).optional(),
        }),
      )
      .optional()
      .describe("A dry run's first 100 ticks."),
  })
  .meta({ id: "Backfill" });
export type BackfillView = z.infer<typeof backfillView>;
