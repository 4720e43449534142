// The runs of a schedule's ticks, found by time. Their ids hold their dates, so they are stored in that order.
import { TICK_PREFIX, tickRunId } from "../../kernel/names.ts";
import type { Dag } from "../dag.ts";
import type { RunHeader } from "../model/header.ts";
import { keys } from "./keys.ts";

const prefix = keys.run(TICK_PREFIX);
const tickOf = (key: string): number => Date.parse(key.slice(prefix.length));
/** An id leaves out milliseconds that are zero, so ids sort by time only down to the second. */
const secondOf = (ms: number): string => keys.run(tickRunId(ms)).replace(/(\.\d+)?Z$/, "");

/** The latest tick that has a run, of those up to `to`. */
export function latestTickRun({ store }: Dag, to: number): number | undefined {
  const rows = store.list({ prefix, end: secondOf(to + 1_000), reverse: true, limit: 3 });
  return rows.map(([key]) => tickOf(key)).find((tick) => tick <= to);
}

/** The run of the first tick after `after`. */
export function nextTickRun({ store, runs }: Dag, after: number): RunHeader | undefined {
  const ticks = store.list({ prefix, startAfter: secondOf(after), limit: 3 }).map(([key]) => tickOf(key));
  // The runs that this commit has made are not stored yet.
  for (const { header } of runs.unsaved()) if (header.runId.startsWith(TICK_PREFIX)) ticks.push(header.logicalDate);
  const next = Math.min(...ticks.filter((tick) => tick > after));
  return next === Infinity ? undefined : runs.header(tickRunId(next));
}
