// What leaves memory, and when. Anything may but leases, queued instances that hold a slot, and what is being sent.
import { isRunFinished } from "../../../contract/states.ts";
import type { Dag } from "../dag.ts";
import type { InstancePage, Run } from "../model/run.ts";

/** What has a timer this near is not worth putting away. */
const SOON_MS = 2_000;
/** Making a little more room than is needed saves doing it again in the next commit. */
const KEPT_SHARE = 0.75;

const itemPages = (run: Run): InstancePage[] =>
  [...run.pages.values()].filter((page) => page.parent && page.isResident);

function mayLeave({ runs }: Dag, run: Run): boolean {
  return !runs.unsent.isSending(run) && [...run.pages.values()].every((page) => runs.isMovable(page));
}

function putAwayRuns(dag: Dag, runs: Iterable<Run>): void {
  const finished: string[] = [];
  for (const run of runs) {
    if (isRunFinished(run.header.state)) finished.push(run.header.runId);
    dag.runs.putAway(run);
  }
  if (finished.length > 0) dag.retention.listFinished(finished);
}

/** For when history has been written: what it has, and has nothing to do for a while, leaves. */
export function putAwayIdle(dag: Dag): void {
  const { runs, now } = dag;
  const isIdle = (run: Run, page?: InstancePage): boolean =>
    (page ?? run).busy === 0 && !runs.unsent.has(run, page) && (page ?? run).nextTimer() >= now + SOON_MS;
  for (const run of runs.resident()) {
    for (const page of itemPages(run)) if (isIdle(run, page)) runs.putAwayPage(page);
  }
  putAwayRuns(
    dag,
    [...runs.resident()].filter((run) => isIdle(run) && itemPages(run).length === 0),
  );
}

/** When memory is full: first what is idle, then the queued items that are last in their runs, then the newest runs. */
export function makeRoom(dag: Dag): void {
  const { runs, sizes, lanes } = dag;
  if (runs.load.weight <= sizes.memory) return;
  const isFull = (): boolean => runs.load.weight > sizes.memory * KEPT_SHARE;
  const newestFirst = [...runs.resident()].sort(
    (a, b) => +b.isBackfill - +a.isBackfill || +a.isOnTime - +b.isOnTime || b.header.seq - a.header.seq,
  );
  const whileFull = function* (test: (run: Run) => boolean): Generator<Run> {
    for (const run of newestFirst) if (isFull() && run.isResident && test(run)) yield run;
  };

  for (const run of whileFull(() => true)) {
    for (const page of itemPages(run)) if (page.busy === 0 && runs.isMovable(page)) runs.putAwayPage(page);
  }
  putAwayRuns(
    dag,
    whileFull((run) => run.busy === 0 && mayLeave(dag, run)),
  );
  for (const run of whileFull((each) => each.pages.size > 2)) {
    const later = itemPages(run)
      .sort((a, b) => b.number - a.number)
      .slice(0, -1);
    for (const page of later) if (isFull() && runs.isMovable(page)) runs.putAwayPage(page);
    lanes.tidy(run);
  }
  putAwayRuns(
    dag,
    whileFull((run) => mayLeave(dag, run)),
  );
}
