// One seed of the intervals workload: five days of a schedule that changes, and then one backfill in calm.
import type { DagCommands, OutputOf } from "../../../../src/contract/commands.ts";
import type { Reprocess } from "../../../../src/contract/views/dag.ts";
import type { RunView } from "../../../../src/contract/views/run.ts";
import { dag } from "../../../../src/define/dag/dag.ts";
import type { TaskContext } from "../../../../src/define/definition.ts";
import { ask } from "../../../../src/operations/index.ts";
import { START_MS } from "../../plan.ts";
import { checkParams, paramsSchema, type Params } from "../params.ts";
import { OutsideService } from "../service.ts";
import { actor, DAG_ID, MeaningWorld } from "../world.ts";
import {
  checkBackfill,
  checkCatchup,
  checkLoads,
  checkNoOverlap,
  checkRunByHand,
  checkScheduledRuns,
  type Run,
} from "./checks.ts";
import { DAY_MS, drawPlan, END_MS, HOUR_MS, scheduleOf, type Span, type Version } from "./plan.ts";

/** Stands in for the minute trigger, which would be most of a seed's work. */
const VISIT_MS = 3 * HOUR_MS;

/** One call of a task's code. */
interface Load extends Span {
  id: string;
  runId: string;
  taskId: string;
  version: number;
  params: Params;
  key: string;
  atMs: number;
}

export interface Backfill {
  fromMs: number;
  toMs: number;
  reprocess: Reprocess;
  fresh: boolean;
  atMs: number;
}

const toRun = (view: RunView): Run => ({
  view,
  startMs: Date.parse(view.dataInterval.start),
  endMs: Date.parse(view.dataInterval.end),
});

export class IntervalsWorld extends MeaningWorld {
  readonly plan = drawPlan(this.random);
  readonly warehouse = new OutsideService<Span>();
  readonly loads: Load[] = [];
  /** Those that were accepted. */
  readonly backfills: Backfill[] = [];

  get today(): Version {
    return this.versionAt(this.clock.nowMs);
  }

  versionAt(atMs: number): Version {
    return this.plan.versions.findLast(({ deployedAtMs }) => deployedAtMs <= atMs) ?? this.plan.versions[0]!;
  }

  protected async play(): Promise<{ runs: number; executions: number }> {
    this.trace(JSON.stringify(this.plan));
    this.#schedule();
    await this.runUntil(END_MS);
    this.faults.active = false;
    this.trace("The faults stop.");
    this.later(HOUR_MS, () => this.client.callDag(DAG_ID, "setPaused", { paused: false, actor }));
    const before = await this.#finish();
    checkScheduledRuns(this, before);
    if (this.plan.catchup) checkCatchup(this, before);

    const backfills = this.backfills.length;
    this.later(0, () => this.#backfill());
    const after = await this.#finish();
    if (this.backfills.length > backfills) checkBackfill(this, this.backfills.at(-1)!, before, after);
    checkLoads(this, after);
    for (const { view } of after) {
      checkParams(
        this,
        view.params as Params,
        this.loads.filter(({ runId }) => runId === view.runId),
      );
    }
    return { runs: after.length, executions: this.loads.length };
  }

  protected async follow(command: string, input: unknown, perform: () => Promise<unknown>): Promise<unknown> {
    const answer = await perform();
    if (command === "startBackfill") this.backfills.push({ ...(input as Backfill), atMs: this.clock.nowMs });
    if (command === "trigger") checkRunByHand(this, toRun((answer as OutputOf<DagCommands["trigger"]>)[0]!.run));
    return answer;
  }

  #schedule(): void {
    const { random, client, plan } = this;
    for (const [index, { deployedAtMs }] of plan.versions.entries()) {
      this.later(deployedAtMs - START_MS, () => this.#deployVersion(index));
    }
    for (let atMs = 0; START_MS + atMs <= END_MS + VISIT_MS; atMs += VISIT_MS)
      this.later(atMs, () => this.minuteTrigger());
    const sometime = () => random.int(1, END_MS - START_MS - 1);
    random.times(0, 2, () => this.later(sometime(), () => this.#backfill()));
    random.times(0, 1, () => {
      const [atMs, forMs] = [sometime(), random.int(1, 2 * DAY_MS)];
      this.later(atMs, () => client.callDag(DAG_ID, "setPaused", { paused: true, actor }));
      const untilMs = Math.min(atMs + forMs, END_MS - START_MS);
      this.later(untilMs, () => client.callDag(DAG_ID, "setPaused", { paused: false, actor }));
    });
    random.times(0, 1, () => this.later(sometime(), () => this.#runByHand()));
  }

  #deployVersion(index: number): void {
    const { catchup, maxActiveRuns, versions } = this.plan;
    const version = versions[index]!;
    this.trace(`Version ${index} is deployed.`);
    const defined = dag(DAG_ID, {
      schedule: scheduleOf(version),
      timezone: version.zone,
      startDate: new Date(version.startMs),
      endDate: new Date(END_MS),
      params: paramsSchema(this, index),
      catchup,
      maxActiveRuns,
    });
    const run = (context: unknown) => this.#load(index, context as TaskContext);
    const load = defined.task("load", { retries: 0, run });
    if (index > 0) defined.task("audit", { after: [load], retries: 0, run });
    this.deploy(defined, 0);
    this.minuteTrigger();
  }

  async #load(version: number, context: TaskContext): Promise<void> {
    const { runId, taskId, dataInterval, idempotencyKey: key } = context;
    const span = { startMs: dataInterval.start.getTime(), endMs: dataInterval.end.getTime() };
    const seen = { ...span, runId, taskId, version, key, params: context.params as Params };
    this.loads.push({ ...seen, id: `${runId}/${taskId}`, atMs: this.clock.nowMs });
    if (taskId === "load" && !runId.startsWith("manual")) this.warehouse.call(key, span);
    await this.work(context);
    if (this.faults.active && this.random.chance(this.plan.failRate)) throw new Error("The load broke.");
  }

  #runByHand(): Promise<unknown> {
    const atMs = this.random.maybe(0.5, () => this.random.int(START_MS, this.clock.nowMs));
    const logicalDate = atMs === undefined ? undefined : new Date(atMs).toISOString();
    return ask(this.scope, "trigger", { dagId: DAG_ID, query: {}, body: { logicalDate } });
  }

  #backfill(): Promise<unknown> {
    const { random, clock, client } = this;
    const fromMs = random.int(this.today.startMs - DAY_MS, Math.min(clock.nowMs, END_MS) - DAY_MS);
    const toMs = random.chance(0.6) ? clock.nowMs : random.int(fromMs, clock.nowMs);
    const reprocess = random.pick(["none", "none", "failed", "failed", "all"] as const);
    const how = { reprocess, fresh: reprocess !== "none" && random.chance(0.3), maxActiveRuns: random.int(1, 3) };
    return client.callDag(DAG_ID, "startBackfill", { fromMs, toMs, ...how, dryRun: false, actor });
  }

  /** Lets all work end, and gives the scheduled and backfilled runs in the order of their dates. */
  async #finish(): Promise<Run[]> {
    await this.runUntil(this.clock.nowMs + 12 * HOUR_MS);
    const runs: Run[] = [];
    for (const { summary } of this.platform.history.read("run")) {
      const view = await this.view("getRun", { runId: summary.runId });
      if (view.endedAt === null) this.violate("runs-finish", `${view.runId} is ${view.state}.`);
      if (view.trigger === "schedule" || view.trigger === "backfill") runs.push(toRun(view));
    }
    runs.sort((a, b) => a.endMs - b.endMs);
    checkNoOverlap(this, runs);
    return runs;
  }
}
