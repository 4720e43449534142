// The layout of a DagObject's storage. Keys that end in a time or a number sort by it.
import { sortable } from "../../kernel/storage/store.ts";
import type { RunHeader } from "../model/header.ts";

/** Each is a list. Unless it says otherwise, an entry holds a run's id, and its key ends in a `place`. */
export const prefixes = {
  /** Runs, and pages of items, that are in memory. A restart loads them. */
  resident: "resident/",
  /** Unfinished runs that are out of memory, by their next timer; and the same for pages of items. */
  asleep: "asleep/",
  asleepItems: "asleepItems/",
  /** Pages with queued items that had to leave memory. */
  ready: "ready/",
  /** Runs with queued instances that had to leave memory, by lane. */
  aside: "aside/",
  /** Runs and pages that left memory before history had them. */
  unsent: "unsent/",
  queued: "queued/",
  /** Queued runs that wait for their `runAt` or a `debounce`, by that time. */
  later: "later/",
  formerKeys: "key/",
  dated: "dated/",
  /** Lists of the ids of finished runs, by time, for pruning. */
  finished: "finished/",
  /** Removals that history is to be sent a second time, by the time of the first. */
  removed: "removed/",
  /** Leases that were taken away while their code may still run. */
  revoked: "revoked/",
  notices: "notices/",
  backstops: "backstops/",
  backfills: "backfills/",
  state: "state/",
  watches: "watches/",
  /** The ids under `seen`, by time, for pruning. */
  seenAt: "seenAt/",
} as const;

/** Users' keys may hold "/", which would let one prefix cover another. */
const part = encodeURIComponent;

/** The end of a key that names a run, or one of its further pages. */
export const place = (seq: number, page = 0): string =>
  page === 0 ? sortable(seq) : `${sortable(seq)}/p${sortable(page)}`;

export const pageInKey = (key: string): number => Number(/\/p(\d+)$/.exec(key)?.[1] ?? 0);

/** Logical dates can lie before 1970. */
export const sortableDate = (ms: number): string => sortable(ms + 1e14);

export const keys = {
  run: (runId: string): string => `run/${runId}`,
  page: (seq: number, page: number): string => `page/${seq}/${page}`,
  params: (seq: number): string => `params/${seq}`,
  output: (seq: number, row: string): string => `output/${seq}/${row}`,
  listPart: (seq: number, taskId: string, part: number): string => `list/${seq}/${taskId}/${part}`,
  itemKeys: (seq: number): string => `itemKeys/${seq}/`,
  event: (seq: number, taskId: string): string => `event/${seq}/${taskId}`,
  steps: (seq: number): string => `steps/${seq}/`,
  graph: (graphId: number): string => `graph/${graphId}`,
  asleep: (dueAt: number, seq: number): string => `${prefixes.asleep}${sortable(dueAt)}/${seq}`,
  asleepItems: (dueAt: number, seq: number, page: number): string =>
    `${prefixes.asleepItems}${sortable(dueAt)}/${place(seq, page)}`,
  dated: ({ logicalDate, seq }: RunHeader): string => `${prefixes.dated}${sortableDate(logicalDate)}/${sortable(seq)}`,
  channel: (channel: string): string => `channel/${part(channel)}/`,
  running: (key: string): string => `running/${part(key)}/`,
  debounced: (key: string): string => `debounced/${part(key)}`,
  jobs: (lane: string): string => `jobs/${lane}/`,
  seen: (id: string): string => `seen/${id}`,
};
