import type { DagStatus } from "../../contract/history.ts";
import { ObjectState } from "../../engine/kernel/object-state.ts";
import type { AssetUpdate, ExchangeReply, Notice, NoticeBatch, Ticket } from "../../contract/protocol.ts";
import type { DagSpec, Settings, TaskSpec } from "../../contract/spec.ts";
import { NEVER, type Store } from "../../engine/kernel/store.ts";
import type { Backfill } from "./backfill-runs.ts";
import type { Graph } from "./graph.ts";
import type { Instance } from "./instance.ts";
import { Lane } from "./lane.ts";
import type { Run } from "./run.ts";

export interface DagMeta extends Pick<DagStatus, "finishedRuns" | "finishedTasks"> {
  graphId: number;
  paused?: { reason: string };
  failedRunsInARow: number;
  /** All that have ever counted towards that. */
  failedRuns?: number;
  /** Running runs that are out of memory. */
  runningAsleep: number;
  /** Every tick up to `cursor` has been dealt with. It only moves forward. */
  schedule?: {
    signature: string;
    cursor: number;
    next?: number;
    skipping?: true;
    /** The last tick that was run or skipped. */
    lastTick?: number;
    /** After a change of schedule, where the next interval starts. */
    joinFrom?: number;
  };
  /** The range of ticks whose runs have been removed, so that a backfill cannot tell whether they ran. */
  removedTicks?: { from: number; to: number };
  /** Those of them that lie beyond the cursor, exactly, for catchup to pass over. */
  removedAhead?: [from: number, to: number][];
  hasDeletedRuns?: true;
  backfills: Backfill[];
  assets?: { updates: AssetUpdate[]; firstAt: number; lastAt: number };
  assetRunId?: string;
  /** The routed queues that have ever had a job. */
  jobLanes: string[];
  baseUrl?: string;
  /** History lacks a pause or a tick, which a restart must not forget. */
  statusUnsent?: true;
}

export interface RevokedLease {
  token: number;
  taskId: string;
  until: number;
}

/** What the object does once the commit is durable. */
export interface Effects {
  tickets: Ticket[];
  runners: string[];
  handoffs: { consumerId: string; reply: ExchangeReply }[];
  /** Ids of the runs and pings that have ended, for those who wait on them. */
  ended: string[];
  warnings: { event: string; fields: Record<string, unknown> }[];
}

export const noEffects = (): Effects => ({ tickets: [], runners: [], handoffs: [], ended: [], warnings: [] });

export interface DagContext {
  dagId: string;
  /** Missing for a DAG that has left the code. */
  spec: DagSpec | undefined;
  settings: Settings;
  randomId: () => string;
}

/** One DAG: its storage, and the part of it that is in memory. The rules are functions of this and an event. */
export class DagState extends ObjectState<DagMeta> {
  readonly dagId: string;
  readonly spec: DagSpec | undefined;
  readonly specs: Map<string, TaskSpec>;
  readonly settings: Settings;
  readonly randomId: () => string;
  readonly dependsOnPast: boolean;
  /** Differs after each restart, which is when the code can have changed. */
  readonly life: number;

  readonly graphs = new Map<number, Graph>();
  currentGraph: Graph | undefined;
  /** The list that mapped items were last taken from. */
  lastList: { source: Instance; clears: number | undefined; items: string[] } | undefined;

  readonly runs = new Map<string, Run>();
  runningResident = 0;
  /** The weight of all runs in memory, and of those that have work under way and so must stay. */
  weight = 0;
  busyWeight = 0;
  readonly lanes = new Map<string, Lane>();
  /** For tasks with `concurrency`: their instances that are queued or leased. */
  readonly slotsUsed = new Map<string, number>();
  /** Revoked leases whose code may still be running, and so still use such a slot. */
  readonly revoked = new Map<number, RevokedLease>();
  /** Runners by id: when each was last heard of, and whether it has begun. */
  readonly runners = new Map<string, { at: number; begun: boolean }>();
  readonly notices = new Map<string, { batches: NoticeBatch[]; dueAt: number }>();

  // No timer of each kind is earlier than these.
  residentDueAt = NEVER;
  asleepDueAt = NEVER;
  backstopDueAt = NEVER;
  pruneAt = NEVER;

  // Hints that save a look at storage. True means that it is worth looking.
  mayHaveQueued = true;
  mayWaitForRoom = true;
  mayHaveUnsent = true;
  pastChanged = true;
  /** Until the first commit after a restart: the code may be new. */
  mayHaveDroppedPast = true;
  /** History lacks the DAG's status. */
  statusUnsent = false;
  queueDelayMs = 0;

  // The work of the commit in progress.
  readonly toEvaluate = new Set<Instance>();
  readonly freedTasks = new Set<string>();
  readonly changedRuns = new Set<Run>();
  readonly newNotices = new Map<string, Notice[]>();
  /** A step that is bounded in size left some of its work for the next commit. */
  unfinishedStep = false;
  effects = noEffects();

  constructor(store: Store, now: number, context: DagContext) {
    super(store, now, {
      graphId: 0,
      failedRunsInARow: 0,
      runningAsleep: 0,
      backfills: [],
      jobLanes: [],
      finishedRuns: {},
      finishedTasks: {},
    });
    this.dagId = context.dagId;
    this.life = this.meta.idCeiling;
    this.spec = context.spec;
    this.specs = new Map(context.spec?.tasks.map((task) => [task.id, task]));
    this.settings = context.settings;
    this.randomId = context.randomId;
    this.dependsOnPast = context.spec?.tasks.some((task) => task.dependsOnPast) ?? false;
  }

  get runningCount(): number {
    return this.meta.runningAsleep + this.runningResident;
  }

  lane(name = ""): Lane {
    let lane = this.lanes.get(name);
    if (!lane) this.lanes.set(name, (lane = new Lane(name)));
    return lane;
  }

  statusChanged(): void {
    this.metaChanged = this.statusUnsent = this.meta.statusUnsent = true;
    this.outbox.schedule(this.now);
  }

  audit(actor: string, action: string, detail: string, runId?: string): void {
    const { dagId, now: atMs } = this;
    this.outbox.add({ kind: "audit", id: `${dagId}/${this.nextId()}`, atMs, actor, action, dagId, runId, detail });
  }
}
