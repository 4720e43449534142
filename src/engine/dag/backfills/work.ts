// What a backfill does about one tick. It goes by the time that runs cover: after a change of schedule, their ids differ.
import type { Timetable } from "../../../contract/spec.ts";
import { isRunFinished } from "../../../contract/states.ts";
import type { Reprocess } from "../../../contract/views/dag.ts";
import { tickRunId } from "../../kernel/names.ts";
import type { Dag } from "../dag.ts";
import { nextTickRun } from "../storage/tick-runs.ts";

/** A run for this interval, whose end is its logical date. */
export interface Work {
  action: "create" | "rerun";
  start: number;
  end: number;
}

function* fillGap(dag: Dag, start: number, end: number): Generator<Work> {
  const { position: schedule, removed: removedTicks } = dag.ticks;
  // After a change of schedule, the time since the last run is the next one's, if there is to be one.
  const to = schedule?.next === undefined ? end : Math.min(end, schedule.joinFrom ?? end);
  const from = removedTicks && removedTicks.to < to ? Math.max(start, removedTicks.to) : start;
  if (from < to && !dag.ticks.mayHaveBeenRemoved(to, to) && !dag.runs.header(tickRunId(to))) {
    yield { action: "create", start: from, end: to };
  }
}

/** In order of time, from `doneTo` on, so that the runs join even if the schedule changes meanwhile. */
export function* workFor(
  dag: Dag,
  timetable: Timetable,
  tick: number,
  { reprocess, doneTo }: { reprocess: Reprocess; doneTo?: number },
): Generator<Work> {
  const own = dag.runs.header(tickRunId(tick));
  let at = doneTo ?? timetable.previous(tick) ?? tick - 1;
  if (reprocess === "all") {
    if (!own) yield { action: "create", start: at, end: tick };
    else if (isRunFinished(own.state))
      yield { action: "rerun", start: Math.min(at, own.intervalStart ?? at), end: tick };
    return;
  }
  while (at < tick) {
    const header = own && (own.intervalStart ?? at) <= at ? own : nextTickRun(dag, at);
    const start = header?.intervalStart ?? tick;
    yield* fillGap(dag, at, Math.min(start, tick));
    if (!header || start >= tick) return;
    at = header.logicalDate;
    const failed = isRunFinished(header.state) && header.state !== "success";
    if (failed && reprocess === "failed") yield { action: "rerun", start, end: at };
  }
}
