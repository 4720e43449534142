// Time is loaded once: the intervals of runs leave no gap that is not listed, and overlap only where that was asked for.
import type { RunView } from "../../../../src/contract/views/run.ts";
import { actor } from "../world.ts";
import { END_MS, intervalAt, intervalsIn, scheduleOf, type Span, type Version } from "./plan.ts";
import type { Backfill, IntervalsWorld } from "./world.ts";

export interface Run extends Span {
  view: RunView;
}

const show = ({ startMs, endMs }: Span) => [startMs, endMs].map((ms) => new Date(ms).toISOString()).join(" to ");
const overlap = (a: Span, b: Span) => a.startMs < b.endMs && b.startMs < a.endMs;
const isTickOf = (version: Version, atMs: number) => intervalAt(version, atMs).endMs === atMs;
const isSameSpan = (a: Span, b: Span): boolean => a.startMs === b.startMs && a.endMs === b.endMs;

/** The first part of `span` that none of `spans` covers. */
function firstGap(span: Span, spans: Span[]): Span | undefined {
  let reachedMs = span.startMs;
  for (const { startMs, endMs } of spans.toSorted((a, b) => a.startMs - b.startMs)) {
    if (reachedMs >= span.endMs) break;
    if (startMs > reachedMs) return { startMs: reachedMs, endMs: Math.min(startMs, span.endMs) };
    reachedMs = Math.max(reachedMs, endMs);
  }
  return reachedMs < span.endMs ? { startMs: reachedMs, endMs: span.endMs } : undefined;
}

export function checkRunByHand(world: IntervalsWorld, run: Run): void {
  const expected = intervalAt(world.today, Date.parse(run.view.logicalDate));
  world.judge("runByHand");
  if (!isSameSpan(run, expected)) world.violate("intervals", `A run by hand has ${show(run)}, not ${show(expected)}.`);
}

export function checkNoOverlap(world: IntervalsWorld, runs: Run[]): void {
  const redone = world.backfills.filter(({ reprocess }) => reprocess === "all");
  // A backfill goes by the schedule of the moment, so any version's ticks may be those that it ran.
  const asked = redone.flatMap(({ fromMs, toMs }) => world.plan.versions.flatMap((v) => intervalsIn(v, fromMs, toMs)));
  for (const [index, run] of runs.entries()) {
    if (run.startMs >= run.endMs) world.violate("intervals", `${run.view.runId} has an empty interval.`);
    for (const other of runs.slice(0, index).filter((each) => overlap(each, run))) {
      const shared = { startMs: Math.max(run.startMs, other.startMs), endMs: Math.min(run.endMs, other.endMs) };
      if (!firstGap(shared, asked)) continue;
      world.violate("intervals", `${other.view.runId} and ${run.view.runId} both cover ${show(shared)}.`);
    }
  }
}

function countJoin(world: IntervalsWorld, run: Run): void {
  const [before, after] = [run.startMs, run.endMs].map((atMs) => world.versionAt(atMs)) as [Version, Version];
  world.judge("intervalsJoined");
  if (isSameSpan(run, intervalAt(after, run.endMs))) return;
  if (before.zone !== after.zone) world.judge("joinedAcrossZoneChange");
  if (scheduleOf(before) !== scheduleOf(after)) world.judge("joinedAcrossScheduleChange");
}

/** A changed schedule counts from its deploy, unless the one before had run nothing or had left ticks undone. */
function checkTick(world: IntervalsWorld, run: Run, first: Run): void {
  const { versions } = world.plan;
  const isDue = versions.some((version, index) => {
    if (!isTickOf(version, run.endMs) || version.deployedAtMs > Date.parse(run.view.createdAt)) return false;
    if (Math.max(run.endMs, Date.parse(first.view.createdAt)) >= version.deployedAtMs) return true;
    return versions.slice(0, index).some((old) => intervalAt(old, version.deployedAtMs).endMs > run.startMs);
  });
  if (!isDue) world.violate("intervals", `${run.view.runId} is no tick of the schedule that counted then.`);
}

export function checkScheduledRuns(world: IntervalsWorld, runs: Run[]): void {
  const scheduled = runs.filter(({ view }) => view.trigger === "schedule");
  const skipped = world.platform.history.read("skippedTicks");
  const ends = [...scheduled.map(({ endMs }) => endMs), ...skipped.map(({ lastMs }) => lastMs)];
  // A skipped tick stands for the time back to the tick before it.
  const listed = skipped.map(({ firstMs, lastMs }) => ({
    startMs: Math.max(...ends.filter((endMs) => endMs < firstMs)),
    endMs: lastMs,
  }));
  for (const [index, run] of scheduled.entries()) {
    checkTick(world, run, scheduled[0]!);
    if (index === 0) continue;
    const between = { startMs: scheduled[index - 1]!.endMs, endMs: run.startMs };
    if (between.startMs === between.endMs) countJoin(world, run);
    const gap = firstGap(between, [...runs, ...listed]);
    if (gap) world.violate("intervals", `No run covers ${show(gap)}, and no tick is listed as skipped for it.`);
    else if (firstGap(between, runs)) world.judge("gapListedAsSkipped");
  }
}

/** The first tick's interval reaches back to `startDate`, whichever schedule made it. */
export function checkCatchup(world: IntervalsWorld, runs: Run[]): void {
  const { versions } = world.plan;
  // A startDate that moves back past no tick adds no time.
  const adding = versions.filter(
    (each, at) => intervalsIn(each, 0, (versions[at - 1]?.startMs ?? END_MS) - 1).length > 0,
  );
  const startMs = Math.min(
    adding.at(-1)!.startMs,
    ...runs.filter(({ view }) => view.triggeredBy !== actor).map((run) => run.startMs),
  );
  const gap = firstGap({ startMs, endMs: intervalAt(world.today, END_MS).endMs }, runs);
  if (gap) world.violate("intervals", `With catchup, no run covers ${show(gap)}.`);
  if (adding.length > 1) world.judge("startDateMovedBack");
}

function checkRerun(world: IntervalsWorld, backfill: Backfill, before: Run, after: Run, ticks: Span[]): void {
  const { runId, state, endedAt } = before.view;
  const violate = (text: string) => world.violate("intervals", `A backfill of ${backfill.reprocess} ${text} ${runId}.`);
  const ranAgain = after.view.endedAt !== endedAt;
  const isInRange = ticks.some((tick) => overlap(tick, before));
  if (backfill.reprocess !== "all") {
    const isDue = isInRange && backfill.reprocess === "failed" && state !== "success";
    // Where a backfill of all has made runs overlap, one success for that time is enough.
    const isAlone = world.backfills.every(({ reprocess }) => reprocess !== "all");
    if (ranAgain ? !isDue : isDue && isAlone) violate(ranAgain ? "ran again" : "left out");
    if (!isSameSpan(before, after)) violate("changed the interval of");
    if (isInRange && (isDue || state === "success"))
      world.judge(isDue ? "backfillRanFailureAgain" : "backfillLeftSuccess");
  }
  if (!ranAgain) return;
  const loads = world.loads.filter((load) => load.runId === runId && load.taskId === "load");
  const [old, last] = [loads.filter(({ atMs }) => atMs < backfill.atMs), loads.at(-1)!];
  if (old.length === 0) return;
  world.judge(backfill.fresh ? "backfillRenewedKey" : "backfillKeptKey");
  const wasUsed = old.some(({ key }) => key === last.key);
  // An earlier fresh backfill may have made a key that no execution came to use.
  const mayBeNew = backfill.fresh || !isSameSpan(before, after) || before.view.state !== "success";
  if (wasUsed ? backfill.fresh : !mayBeNew) world.violate("keys", `${runId} ran again with the key ${last.key}.`);
}

/** For a backfill that had the DAG to itself, in calm. */
export function checkBackfill(world: IntervalsWorld, backfill: Backfill, before: Run[], after: Run[]): void {
  const ticks = intervalsIn(world.today, backfill.fromMs, backfill.toMs);
  const ran = after.filter(({ view }) => Date.parse(view.endedAt!) >= backfill.atMs);
  const succeeded = after.filter(({ view }) => view.state === "success");
  const covering = { none: after, failed: succeeded, all: ran }[backfill.reprocess];
  for (const tick of ticks) {
    const gap = firstGap(tick, covering);
    if (gap) world.violate("intervals", `A backfill of ${backfill.reprocess} left ${show(gap)} undone.`);
    world.judge(backfill.reprocess === "all" ? "backfillRanWholeTick" : "backfillCoveredTick");
  }
  for (const run of after) {
    const earlier = before.find(({ view }) => view.runId === run.view.runId);
    if (earlier) checkRerun(world, backfill, earlier, run, ticks);
    else if (firstGap(run, ticks)) world.violate("intervals", `A backfill ran ${show(run)}, outside its range.`);
    else if (!ticks.some((tick) => isSameSpan(tick, run))) world.judge("backfillTrimmedInterval");
  }
  for (const { view } of ran) {
    const [first, last] = [0, -1].map((at) => world.loads.filter(({ runId }) => runId === view.runId).at(at));
    const tasks = world.plan.versions.length > 1 ? 2 : 1;
    if (view.taskCounts.success !== tasks) world.violate("repairs", `${view.runId} did not run today's graph.`);
    if (first?.version === 0 && last?.taskId === "audit") world.judge("backfillAdoptedGraph");
  }
}

/** What the service really loaded for each success is that run's interval. */
export function checkLoads(world: IntervalsWorld, runs: Run[]): void {
  const mayRenew = world.backfills.some(({ fresh }) => fresh);
  const loaded = [...world.warehouse.receipts.values()].map(({ request }) => request);
  for (const run of runs.filter(({ view }) => view.state === "success")) {
    const { runId } = run.view;
    const loads = world.loads.filter((load) => load.runId === runId && load.taskId === "load");
    const last = loads.at(-1);
    if (!last || !isSameSpan(last, run)) world.violate("intervals", `${runId} did not see its interval, ${show(run)}.`);
    const gap = firstGap(run, loaded);
    if (gap) world.violate("keys", `${runId} succeeded, and the service never loaded ${show(gap)}.`);
    const keys = new Set(loads.filter((load) => isSameSpan(load, run)).map(({ key }) => key));
    if (keys.size > 1 && !mayRenew) world.violate("keys", `${runId} was loaded ${keys.size} times.`);
  }
}
