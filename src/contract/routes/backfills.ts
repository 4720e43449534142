import { z } from "zod";
import { limits } from "../limits.ts";
import { pageOf } from "../views/common.ts";
import { backfillView, reprocessModes } from "../views/dag.ts";
import { choice, pageQuery, timeInput } from "./inputs.ts";
import { OPERATORS, READERS, type RouteTable } from "./route.ts";

const backfillBody = z.strictObject({
  from: timeInput,
  to: timeInput.describe("Inclusive. A date alone includes that whole day."),
  maxActiveRuns: z.int().min(1).max(limits.runsPerRequest).optional(),
  reprocess: choice(reprocessModes).default("none"),
  fresh: z.boolean().default(false).describe("Gives the runs that run again new idempotency keys."),
  requestId: z
    .string()
    .min(1)
    .max(limits.keyLength)
    .optional()
    .describe("Makes the request safe to repeat: a recent backfill with this id is the answer."),
  dryRun: z.boolean().default(false),
});
export type BackfillRequest = z.input<typeof backfillBody>;

const BACKFILLS = "/api/v1/dags/{dagId}/backfills";

export const backfillRoutes = {
  startBackfill: {
    method: "POST",
    path: BACKFILLS,
    summary: "Run a schedule's ticks over a range of dates",
    allow: OPERATORS,
    body: backfillBody,
    response: backfillView,
    statuses: { 201: "The backfill has started.", 200: "What a backfill would do, for a dry run." },
  },
  listBackfills: {
    method: "GET",
    path: BACKFILLS,
    summary: "List a DAG's backfills",
    allow: READERS,
    query: pageQuery,
    response: pageOf(backfillView),
  },
  getBackfill: {
    method: "GET",
    path: `${BACKFILLS}/{backfillId}`,
    summary: "Read a backfill's progress",
    allow: READERS,
    response: backfillView,
  },
  pauseBackfill: {
    method: "POST",
    path: `${BACKFILLS}/{backfillId}/pause`,
    summary: "Pause a backfill",
    allow: OPERATORS,
    response: backfillView,
  },
  resumeBackfill: {
    method: "POST",
    path: `${BACKFILLS}/{backfillId}/resume`,
    summary: "Resume a backfill",
    allow: OPERATORS,
    response: backfillView,
  },
  cancelBackfill: {
    method: "POST",
    path: `${BACKFILLS}/{backfillId}/cancel`,
    summary: "Cancel a backfill",
    allow: OPERATORS,
    response: backfillView,
  },
} as const satisfies RouteTable;
