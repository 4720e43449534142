import type { AssetUpdate } from "../../contract/protocol.ts";
import { isTaskFinished, type RunState, type RunTrigger, type TaskCounts } from "../../contract/states.ts";
import { NEVER } from "../../engine/kernel/store.ts";
import type { Graph } from "./graph.ts";
import type { Instance } from "./instance.ts";

export interface RunHeader {
  format: number;
  seq: number;
  runId: string;
  state: RunState;
  trigger: RunTrigger;
  triggeredBy?: string;
  graphId: number;
  /** Missing when it is large and has a row of its own. */
  params?: string;
  pinnedParams?: string;
  /** The digest of the params as they were sent, if defaults have been filled in since. */
  sentParams?: string;
  logicalDate: number;
  /** Either end is the logical date, unless it is given. */
  intervalStart?: number;
  intervalEnd?: number;
  createdAt: number;
  startedAt?: number;
  endedAt?: number;
  timeoutAt?: number;
  deadlineAt?: number;
  late?: true;
  /** Its timeout, and not a person, cancelled the tasks that are cancelled. */
  timedOut?: true;
  /** Set once `maxConsecutiveFailedRuns` has counted it: which failure of the DAG it was, or 0. */
  failureNumber?: number;
  /** Sets its idempotency keys apart from those of a deleted run with the same id. */
  keyRound?: number;
  /** Those of tasks that have left the graph, the latest last. */
  leftKeyRounds?: [taskId: string, keyRound: number][];
  hasItemKeys?: true;
  note?: string;
  key?: string;
  /** Its place among the runs with its key, and in the queue of runs. */
  keyEntry?: string;
  queueEntry?: string;
  backfillId?: string;
  /** It is listed by logical date, for `dependsOnPast`. */
  dated?: true;
  assets?: AssetUpdate[];
  /** For each wait: the secret behind its URLs, and how many events it has used up. */
  eventKeys?: Record<string, string>;
  eventRounds?: Record<string, number>;
  /** The waits whose URLs of format 1, which hold the bare secret, are still good. */
  bareEventKeys?: string[];
  /** Who sent each event that has come. */
  eventSenders?: Record<string, string>;
  /** Kept once it has ended, so that reading it needs no instance. */
  counts?: TaskCounts;
}

/** Instances are stored, and sent to history, in pages: a row each is what a task would mostly cost. */
export const PAGE_SIZE = 64;
/** The pages of a mapped task's items are numbered from (task + 1) times this. */
const PAGES_PER_TASK = 1_000;

export const firstPageOfItems = (task: number): number => (task + 1) * PAGES_PER_TASK;

export const pageOf = ({ task, mapIndex }: Instance): number =>
  mapIndex < 0 ? Math.floor(task / PAGE_SIZE) : firstPageOfItems(task) + Math.floor(mapIndex / PAGE_SIZE);

export class Run {
  readonly header: RunHeader;
  graph: Graph;
  /** Empty until the run starts. */
  tasks: Instance[] = [];
  readonly items = new Map<number, Instance[]>();

  // What follows is derived, and kept only while the run is in memory.
  unfinished = 0;
  /** Its params have every default of today's schema. */
  hasDefaults = false;
  /** Instances that are queued or leased. */
  busy = 0;
  /** No timer of this run is earlier. */
  dueAt = NEVER;
  /** Its share of the object's memory, in instances. */
  weight = 0;
  readonly channels = new Map<string, Set<Instance>>();
  /** The mapped tasks that have no pending item. */
  readonly activated = new Set<number>();
  /** Page 0 shares its row with the header. */
  readonly unsavedPages = new Set<number>();
  readonly unsentPages = new Set<number>();
  /** History lacks its latest state, or is being sent it now. */
  unsent = false;
  sending = false;

  constructor(header: RunHeader, graph: Graph) {
    this.header = header;
    this.graph = graph;
  }

  task(index: number): Instance {
    return this.tasks[index] as Instance;
  }

  /** A task's present items. Any beyond them are left from before a clear, and keep only their try numbers. */
  itemsOf(parent: Instance): Instance[] {
    const stored = this.items.get(parent.task) ?? [];
    return stored.length === parent.items ? stored : stored.slice(0, parent.items ?? 0);
  }

  find(taskId: string, mapIndex: number): Instance | undefined {
    const parent = this.tasks[this.graph.indexOf.get(taskId) ?? -1];
    if (!parent || mapIndex < 0) return parent;
    return mapIndex < (parent.items ?? 0) ? this.items.get(parent.task)?.[mapIndex] : undefined;
  }

  instances(): Instance[] {
    return this.items.size === 0 ? this.tasks : this.tasks.concat(...this.items.values());
  }

  page(page: number): Instance[] {
    const group = page < PAGES_PER_TASK ? this.tasks : (this.items.get(Math.floor(page / PAGES_PER_TASK) - 1) ?? []);
    const start = (page % PAGES_PER_TASK) * PAGE_SIZE;
    return group.slice(start, start + PAGE_SIZE);
  }

  pages(): Set<number> {
    return new Set(this.instances().map(pageOf));
  }

  nextTimer(): number {
    let at = Math.min(this.header.timeoutAt ?? NEVER, this.header.deadlineAt ?? NEVER);
    for (const instance of this.instances()) if (!isTaskFinished(instance.state)) at = Math.min(at, instance.nextTimer);
    return at;
  }
}

export function countStates(instances: Instance[]): TaskCounts {
  const counts: TaskCounts = {};
  for (const { state } of instances) counts[state] = (counts[state] ?? 0) + 1;
  return counts;
}
