import { keyCap, type DagSpec, type PoolSpec, type Settings, type TaskSpec } from "../../contract/spec.ts";
import { ObjectState } from "../kernel/storage/object-state.ts";
import type { Store } from "../kernel/storage/store.ts";
import { AssetUpdates } from "./books/asset-updates.ts";
import { Backfills } from "./books/backfills.ts";
import { RunQueue } from "./books/run-queue.ts";
import { SharedState } from "./books/shared-state.ts";
import { Standing } from "./books/standing.ts";
import { Ticks } from "./books/ticks.ts";
import { Watches } from "./books/watches.ts";
import { Commit } from "./commit.ts";
import { Residency } from "./memory/residency.ts";
import { channels } from "./model/channels.ts";
import { Graphs } from "./storage/graphs.ts";
import { Params } from "./storage/params.ts";
import { Retention } from "./storage/retention.ts";
import { RunRows } from "./storage/run-rows.ts";
import { Space } from "./storage/space.ts";
import { Values } from "./storage/values.ts";
import { Backstops, guardsSignature } from "./work/backstops.ts";
import { Digests } from "./work/digests.ts";
import { Dispatcher } from "./work/dispatcher.ts";
import { Jobs } from "./work/jobs.ts";
import { Lanes } from "./work/lanes.ts";
import { Lessons } from "./work/lessons.ts";
import { Notices } from "./work/notices.ts";
import { PastCheck } from "./work/past-check.ts";
import { Slots } from "./work/slots.ts";

export interface DagContext {
  dagId: string;
  /** Missing for a DAG that has left the code. */
  spec: DagSpec | undefined;
  pools: ReadonlyMap<string, PoolSpec>;
  settings: Settings;
  randomId: () => string;
  /** Hides the Worker's secrets in what users' functions throw. */
  mask: (text: string) => string;
  hasRunners: (lane: string) => boolean;
  sizeBytes: () => number;
}

/** One DAG: today's code, and the owner of each piece of its state. A rule is a function of this and an event. */
export class Dag extends ObjectState {
  readonly id: string;
  readonly spec: DagSpec | undefined;
  readonly specs: ReadonlyMap<string, TaskSpec>;
  readonly settings: Settings;
  readonly usedPools: [name: string, spec: PoolSpec][];
  readonly randomId: () => string;
  readonly mask: (text: string) => string;
  readonly hasRunners: (lane: string) => boolean;
  readonly dependsOnPast: boolean;

  // storage/
  readonly graphs: Graphs;
  readonly runs: Residency;
  readonly values = new Values(this);
  readonly params: Params;
  readonly retention: Retention;
  readonly space: Space;

  // books/
  readonly standing = new Standing(this);
  readonly queue: RunQueue;
  readonly ticks: Ticks;
  readonly backfills = new Backfills(this);
  readonly assets = new AssetUpdates(this);
  readonly state = new SharedState(this);
  readonly watches = new Watches(this);

  // work/
  readonly lanes: Lanes;
  readonly slots: Slots;
  readonly jobs = new Jobs(this);
  readonly notices = new Notices(this);
  readonly backstops: Backstops;
  readonly lessons: Lessons;
  /** By lane. */
  readonly dispatchers: ReadonlyMap<string, Dispatcher>;
  readonly digests = new Digests();
  readonly pastCheck = new PastCheck();

  #commit: Commit;

  /** Reads what was in memory, and the first timer of each kind. It writes nothing. */
  constructor(
    store: Store,
    now: number,
    { dagId, spec, pools, settings, randomId, mask, hasRunners, sizeBytes }: DagContext,
  ) {
    super(store, now, settings.sizes);
    const tasks = spec?.tasks ?? [];
    this.id = dagId;
    this.spec = spec;
    this.specs = new Map(tasks.map((task) => [task.id, task]));
    this.settings = settings;
    this.usedPools = [...pools].filter(([name]) => tasks.some((task) => task.pool === name));
    this.randomId = randomId;
    this.mask = mask;
    this.hasRunners = hasRunners;
    this.dependsOnPast = tasks.some((task) => task.dependsOnPast);

    // So that history lists the DAG, even if it leaves the code before a run has ended.
    this.graphs = new Graphs(this, this.specs, () => this.standing.changed());
    this.queue = new RunQueue(this, keyCap(spec), this.dependsOnPast);
    this.params = new Params(this, spec);
    this.retention = new Retention(this, settings.retentionMs);
    this.space = new Space(this, sizeBytes);
    this.ticks = new Ticks(this, spec?.timetable, this.standing);
    this.slots = new Slots(this, this.specs);
    this.lanes = new Lanes(this, this.slots, tasks);
    let signature: string | undefined;
    this.backstops = new Backstops(this, this.standing, () => (signature ??= guardsSignature(spec, pools)));
    this.lessons = new Lessons(this, this.specs);
    const laneNames = ["", ...this.jobs.routedLanes, ...tasks.flatMap(({ queue }) => queue ?? [])];
    this.dispatchers = new Map(laneNames.map((name) => [name, new Dispatcher(this, settings)]));
    this.runs = new Residency(this, new RunRows(this, this.graphs, dagId), this.lanes);
    this.#commit = new Commit(this.runs.load, this.sizes.step);

    // Any task may have a freed slot after a restart, or have lost its `concurrency` in a deploy.
    for (const channel of this.runs.channels.named(channels.concurrency("")))
      this.slots.noteFreed(channel.split(":")[1] ?? "");
  }

  get commit(): Commit {
    return this.#commit;
  }

  beginCommit(): void {
    this.#commit = new Commit(this.runs.load, this.sizes.step);
    this.runs.begin();
  }

  audit(actor: string, action: string, detail: string, runId?: string): void {
    const { id: dagId, now: atMs } = this;
    this.outbox.add({ kind: "audit", id: `${dagId}/${this.nextId()}`, atMs, actor, action, dagId, runId, detail });
  }
}
