// The layout of a DagObject's storage. Keys that end in a time or a number sort by it.
import { sortable } from "../../engine/kernel/store.ts";
import type { RunHeader } from "./run.ts";

export const prefixes = {
  /** Runs that are in memory, and that a restart loads. */
  resident: "resident/",
  /** Unfinished runs that are out of memory, by their next timer. */
  asleep: "asleep/",
  /** Runs that left memory before history had them. */
  unsent: "unsent/",
  queued: "queued/",
  dated: "dated/",
  /** Lists of finished runs, by time, for pruning. */
  finished: "finished/",
  /** Removals that history is to be sent a second time, by the time of the first. */
  removed: "removed/",
  /** Leases that were taken away while their code may still run. */
  revoked: "revoked/",
  notices: "notices/",
  backstops: "backstops/",
  backfills: "backfills/",
  /** Ids of alerts and asset updates that have come, and of deleted runs, by time, for pruning. */
  seenAt: "seenAt/",
} as const;

/** Users' keys may hold "/", which would let one prefix cover another. */
const part = encodeURIComponent;

export const keys = {
  run: (runId: string): string => `run/${runId}`,
  page: (seq: number, page: number): string => `page/${seq}/${page}`,
  params: (seq: number): string => `params/${seq}`,
  output: (seq: number, row: string): string => `output/${seq}/${row}`,
  itemKeys: (seq: number): string => `itemKeys/${seq}/`,
  event: (seq: number, taskId: string): string => `event/${seq}/${taskId}`,
  graph: (graphId: number): string => `graph/${graphId}`,
  resident: (seq: number): string => prefixes.resident + sortable(seq),
  asleep: (dueAt: number, seq: number): string => `${prefixes.asleep}${sortable(dueAt)}/${seq}`,
  dated: ({ logicalDate, seq }: RunHeader): string => `${prefixes.dated}${sortableDate(logicalDate)}/${sortable(seq)}`,
  channel: (channel: string): string => `channel/${part(channel)}/`,
  orderingKey: (key: string): string => `key/${part(key)}/`,
  jobs: (lane: string): string => `jobs/${lane}/`,
  seen: (id: string): string => `seen/${id}`,
};

/** Logical dates can lie before 1970. */
export const sortableDate = (ms: number): string => sortable(ms + 1e14);

export const channels = {
  concurrency: (taskId: string): string => `concurrency:${taskId}`,
  backfillConcurrency: (taskId: string): string => `concurrency:${taskId}:backfill`,
  guard: (name: string): string => `guard:${name}`,
  skippedBy: (name: string): string => `skipped:${name}`,
  past: "past",
  room: "room",
};
