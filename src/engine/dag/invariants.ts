// What must be true after every commit. The test kit checks memory, and the simulator storage as well.
import { endStates, taskStates } from "../../contract/states.ts";
import { NEVER, readJson } from "../kernel/storage/store.ts";
import { canonicalJson, isSameJson } from "../kernel/values/digest.ts";
import type { Dag } from "./dag.ts";
import type { RunHeader } from "./model/header.ts";
import type { Instance, Run } from "./model/run.ts";
import { addToTally, countIn, countsOf } from "./model/tally.ts";
import { toRow, type InstanceRow } from "./storage/instance-row.ts";
import { keys } from "./storage/keys.ts";

/** In the kit, a commit checks about this many instances on average, so a large object is checked less often. */
const CHECKED_PER_COMMIT = 40;
const credit = new WeakMap<Dag, number>();

type Check = (isTrue: boolean, claim: string) => void;

const isBusy = ({ status }: Instance): boolean => status.phase === "queued" || status.phase === "leased";
const queuedAway = (run: Run): number =>
  run.tasks.reduce((total, { items }) => total + (items?.away.states.queued ?? 0), 0);
const residentIn = (run: Run): Instance[] =>
  [...run.pages.values()].flatMap((page) => (page.isResident ? page.instances : []));

function checkRun(dag: Dag, run: Run, wakeAt: number, check: Check): void {
  const { header, tasks } = run;
  const instances = residentIn(run);
  check(run.unfinishedTasks === tasks.filter((task) => !task.ended).length, "it counts its unfinished tasks");
  check(run.busy === instances.filter(isBusy).length + queuedAway(run), "it counts its queued and leased instances");
  for (const parent of tasks) {
    if (!parent.items) continue;
    const tally = structuredClone(parent.items.away);
    for (const item of instances)
      if (item.isItem && item.parent === parent && item.isPresent) addToTally(tally, item.status, 1);
    const [counted, kept] = [tally, parent.items.all].map((each) =>
      canonicalJson(JSON.stringify({ ...each, states: countsOf(each) })),
    );
    check(
      counted === kept && countIn(tally, taskStates) === parent.items.length,
      `the tally of "${parent.name}" counts its items`,
    );
    check(
      parent.status.phase === "mapping" || countIn(tally, endStates) === parent.items.length,
      `"${parent.name}" has no item under way after its end`,
    );
  }
  for (const { ended, guards, times, nextTimer, wait, name } of instances) {
    check(!ended || !(guards ?? times), `"${name}" has ended and holds nothing`);
    check(wakeAt <= Math.max(nextTimer, dag.now), `the object wakes for the timer of "${name}"`);
    check(
      !wait || wait.dueAt !== NEVER || wait.channel !== undefined || wait.kind === "run",
      `a timer, a channel or another run ends the wait of "${name}"`,
    );
  }
  check(wakeAt <= Math.max(run.nextTimer(), dag.now), "the object wakes for its timeout and its deadline");
  if (header.state === "running")
    check(
      tasks.some((task) => !task.ended && task.state !== "pending"),
      "it has a task under way",
    );
  else if (header.state === "queued")
    check((header.queueEntry ?? header.keyEntry) !== undefined && run.busy === 0, "it waits in a line");
  else check(run.unfinishedTasks === 0 && run.busy === 0, "all its tasks have ended");
}

function checkStored(dag: Dag, run: Run, check: Check): void {
  const { header } = run;
  const row = readJson<{ header: RunHeader; page: InstanceRow[] }>(dag.store, keys.run(header.runId));
  const isSame = (stored: unknown, held: unknown): boolean =>
    isSameJson(JSON.stringify(stored ?? null), JSON.stringify(held));
  check(isSame(row?.header, header), "its header is stored as it is");
  for (const page of run.pages.values()) {
    const rows = page.number === 0 ? row?.page : readJson(dag.store, keys.page(header.seq, page.number));
    check(isSame(rows, page.instances.map(toRow)), `its page ${page.number} is stored as it is`);
    check(dag.runs.channels.lists(page), `the waiters of its page ${page.number} are on their channels`);
  }
}

function checkSums({ runs, lanes, slots, specs }: Dag, check: Check): void {
  const resident = [...runs.resident()];
  const instances = resident.flatMap(residentIn);
  const sum = (count: (run: Run) => number): number => resident.reduce((total, run) => total + count(run), 0);
  check(
    runs.load.weight === sum((run) => run.weight) + instances.filter((each) => each.isItem).length,
    "it knows what it holds",
  );
  check(runs.load.running === sum((run) => +(run.header.state === "running")), "it counts its running runs");
  check(runs.load.busyWeight(true) === sum((run) => (run.busy > 0 ? run.weight : 0)), "it knows how much is busy");
  check(
    lanes.queuedCount === instances.filter(({ state }) => state === "queued").length + sum(queuedAway),
    "its lanes hold what is queued",
  );
  for (const { id, concurrency } of specs.values()) {
    if (concurrency === undefined) continue;
    const holders = instances.filter((each) => each.spec?.id === id && isBusy(each));
    check(slots.usedByInstances(id) === holders.length, `each slot of "${id}" has a holder`);
    check(
      !slots.hasFree(id) || !instances.some((each) => each.shape.id === id && each.wait?.kind === "concurrency"),
      `nothing waits for a free slot of "${id}"`,
    );
  }
}

export function checkInvariants(dag: Dag, wakeAt: number): void {
  const checksAll = dag.settings.invariants === "all";
  const earned = (credit.get(dag) ?? 0) + CHECKED_PER_COMMIT;
  const isDue = checksAll || earned >= dag.runs.load.weight;
  credit.set(dag, isDue ? 0 : earned);
  if (!isDue) return;
  const about =
    (subject: string): Check =>
    (isTrue, claim) => {
      if (!isTrue) throw new Error(`Bide has broken one of its own rules. Of ${subject} it is not true that ${claim}.`);
    };
  checkSums(dag, about(`DAG "${dag.id}"`));
  for (const run of dag.runs.resident()) {
    const check = about(`the run "${run.header.runId}" of DAG "${dag.id}"`);
    checkRun(dag, run, wakeAt, check);
    if (checksAll) checkStored(dag, run, check);
  }
}
