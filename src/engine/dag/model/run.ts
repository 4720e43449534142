// A run, its instances, and the pages that hold them. They refer to each other, so they share a file.
// Rules read them freely. To change one they first tell the residency, which `move` does for them.
import type { TaskShape, TaskSpec } from "../../../contract/spec.ts";
import type { TaskCounts, TaskState } from "../../../contract/states.ts";
import type { InstanceRef } from "../../../contract/views/instance.ts";
import { NEVER } from "../../kernel/storage/store.ts";
import type { Wait } from "../waits/table.ts";
import type { Graph } from "./graph.ts";
import type { RunHeader } from "./header.ts";
import { channelOf, PENDING, stateOf, type Ended, type Leased, type Queued, type Status } from "./status.ts";
import type { Tally } from "./tally.ts";
import { Tries } from "./tries.ts";

/** A consumer that runs a task into its deadline reports the error itself. The object steps in this much later. */
const REPORT_GRACE_MS = 2_000;

export const ON_TIME_MS = 60_000;

/** Pages of tasks are numbered from 0. Each mapped task has this many further numbers for the pages of its items. */
export const PAGES_PER_TASK = 1_000;

/** A mapped task's present items. Any that are stored beyond them are from before a clear, and keep only their tries. */
export interface Items {
  length: number;
  /** How often the list's task had been cleared when they were made. */
  mappedFrom: number;
  /** Set if the list is long, and so is stored again in parts of this many items. */
  partLength?: number;
  /** Changes whenever the task ends, and with that its output. */
  stamp?: number;
  outageNote?: string;
  all: Tally;
  /** Those whose pages are out of memory. Only this is stored, so an item's move does not write its task. */
  away: Tally;
  /** The longest wait among those when their pages left. */
  longestAway?: { since: number; reason: string };
}

/** One task of one run, or one item of a mapped task. */
export class Instance {
  readonly run: Run;
  /** The task of an item, or itself. */
  readonly parent: Instance;
  readonly mapIndex: number;
  /** For a task: its place in the run's graph. */
  position: number;
  page: InstancePage;

  status: Status = PENDING;
  tries = new Tries();
  /** From when it is ready until it ends. `timeoutAt` is a sensor's, from its first poke. */
  times: { readyAt: number; deadlineAt: number; timeoutAt: number } | undefined;
  /** The token by which TaskObjects know it between leases, and those that hold a place, a turn or a slot for it. */
  guards: { token: number; circuit?: string; pool?: string } | undefined;
  items: Items | undefined;
  /** The tasks that wait for an event, for which it or one of its items made a URL. */
  urlsFor: string[] | undefined;

  // These outlast a clear.
  clears = 0;
  /** Once it has stored anything. `signals` counts the answers that have come to its steps' waits. */
  steps: { round: number; signals: number; isOutdated?: true } | undefined;
  /** For a mapped task: the most items that it has had, and the number of their first page. */
  storedItems = 0;
  firstPage: number;
  /** What its idempotency key is made of, where that is not the usual. See tasks/item-keys.ts. */
  key: { round?: number; ofItem?: string; isRemembered?: true; itemsByPlace?: true } | undefined;

  constructor(page: InstancePage, position: number, parent?: Instance) {
    this.page = page;
    this.run = page.run;
    this.parent = parent ?? this;
    this.position = parent ? -1 : position;
    this.mapIndex = parent ? position : -1;
    this.firstPage = parent ? 0 : (position + 1) * PAGES_PER_TASK;
  }

  get state(): TaskState {
    return stateOf(this.status);
  }

  get ended(): Ended | undefined {
    return this.status.phase === "ended" ? this.status : undefined;
  }

  get wait(): Wait | undefined {
    return this.status.phase === "waiting" ? this.status.wait : undefined;
  }

  get lease(): Leased | undefined {
    return this.status.phase === "leased" ? this.status : undefined;
  }

  get isItem(): boolean {
    return this.parent !== this;
  }

  /** False for an item that is left from a longer list. */
  get isPresent(): boolean {
    return this.mapIndex < (this.parent.items?.length ?? 0);
  }

  get isBackfill(): boolean {
    return this.run.isBackfill;
  }

  /** Its task's and its run's, added. */
  get priority(): number {
    return (this.spec?.priority ?? 0) + (this.run.header.priority ?? 0);
  }

  get name(): string {
    return this.isItem ? `${this.shape.id}[${this.mapIndex}]` : this.shape.id;
  }

  get shape(): TaskShape {
    return this.run.graph.tasks[this.parent.position] as TaskShape;
  }

  /** Today's settings, which a task that has left the code lacks. */
  get spec(): TaskSpec | undefined {
    return this.run.graph.specs[this.parent.position];
  }

  get ref(): InstanceRef {
    return { taskId: this.shape.id, mapIndex: this.mapIndex };
  }

  get upstream(): Instance[] {
    return this.shape.upstream.map((position) => this.run.task(position));
  }

  /** The task whose list it maps over. */
  get source(): Instance | undefined {
    return this.run.tasks[this.shape.each ?? -1];
  }

  /** A consumer calls its code. Otherwise the object sleeps, waits or maps, and a consumer checks only `when`. */
  get runsCode(): boolean {
    const { kind, each } = this.shape;
    return (kind === "task" || kind === "sensor") && (each === undefined || this.isItem);
  }

  get deadlineAt(): number {
    return this.times?.deadlineAt ?? NEVER;
  }

  get timeoutAt(): number {
    return this.times?.timeoutAt ?? NEVER;
  }

  /** When the object itself enforces the deadline. */
  get overdueAt(): number {
    return this.status.phase === "leased" && this.deadlineAt !== NEVER
      ? this.deadlineAt + REPORT_GRACE_MS
      : this.deadlineAt;
  }

  get nextTimer(): number {
    return Math.min(this.lease?.expiresAt ?? this.wait?.dueAt ?? NEVER, this.overdueAt);
  }
}

/** Instances are stored, held in memory and sent to history in pages: a row each is what a task would mostly cost. */
export class InstancePage {
  readonly run: Run;
  readonly number: number;
  /** Set for a page of items. */
  readonly parent: Instance | undefined;
  readonly instances: Instance[] = [];

  // The residency's own.
  isResident = false;
  /** Its instances that are queued or leased, and those of them that keep it in memory. */
  busy = 0;
  pins = 0;
  /** No timer in it is earlier. */
  dueAt = NEVER;

  constructor(run: Run, number: number, parent?: Instance) {
    this.run = run;
    this.number = number;
    this.parent = parent;
  }

  nextTimer(): number {
    return this.instances.reduce((at, instance) => Math.min(at, instance.nextTimer), NEVER);
  }

  firstOn(channel: string): Instance | undefined {
    return this.instances.find(({ status }) => channelOf(status) === channel);
  }
}

export interface PageSource {
  readonly pageSize: number;
  readItems(parent: Instance, page: number): InstancePage;
}

export class Run {
  readonly header: RunHeader;
  graph: Graph;
  /** Empty until the run starts. */
  tasks: Instance[] = [];
  /** All the pages of its tasks, and those of items that have been read. */
  readonly pages = new Map<number, InstancePage>();
  readonly #source: PageSource;

  // The residency's own.
  isResident = false;
  unfinishedTasks = 0;
  /** Instances that are queued or leased, in memory or not. */
  busy = 0;
  /** No timer of it or of its pages in memory is earlier. */
  dueAt = NEVER;

  constructor(header: RunHeader, graph: Graph, source: PageSource) {
    this.header = header;
    this.graph = graph;
    this.#source = source;
  }

  get isBackfill(): boolean {
    return this.header.backfillId !== undefined;
  }

  /** It was made at its tick, and not to catch up. Such a run does not wait behind a backlog. */
  get isOnTime(): boolean {
    const { trigger, createdAt, logicalDate } = this.header;
    return trigger === "schedule" && !this.isBackfill && createdAt - logicalDate < ON_TIME_MS;
  }

  /** Its share of memory without its items, in instances. */
  get weight(): number {
    return 10 + this.tasks.length;
  }

  get taskPages(): InstancePage[] {
    return [...this.pages.values()].filter((page) => !page.parent);
  }

  task(position: number): Instance {
    return this.tasks[position] as Instance;
  }

  /** Before the run starts, a pending instance stands in. */
  taskOrStandIn(position: number): Instance {
    return this.tasks[position] ?? new Instance(new InstancePage(this, 0), position);
  }

  find(taskId: string, mapIndex: number): Instance | undefined {
    const parent = this.tasks[this.graph.indexOf.get(taskId) ?? -1];
    if (!parent || mapIndex < 0) return parent;
    return mapIndex < (parent.items?.length ?? 0) ? this.item(parent, mapIndex) : undefined;
  }

  item(parent: Instance, mapIndex: number): Instance {
    return this.pageOfItem(parent, mapIndex).instances[mapIndex % this.#source.pageSize] as Instance;
  }

  pageOfItem(parent: Instance, mapIndex: number): InstancePage {
    const number = parent.firstPage + Math.floor(mapIndex / this.#source.pageSize);
    return this.pages.get(number) ?? this.#source.readItems(parent, number);
  }

  /** A stored list may name a page that the run has lost since. */
  page(number: number): InstancePage | undefined {
    const known = this.pages.get(number);
    if (known) return known;
    const offset = number % PAGES_PER_TASK;
    const parent = this.tasks.find(({ firstPage, storedItems }) => storedItems > 0 && firstPage === number - offset);
    const mapIndex = offset * this.#source.pageSize;
    return parent && mapIndex < parent.storedItems ? this.pageOfItem(parent, mapIndex) : undefined;
  }

  /** This reads every page of them, so it is for mapping and repairs, not for the way of one item. */
  itemsOf(parent: Instance, length: number = parent.items?.length ?? 0): Instance[] {
    return Array.from({ length }, (_, mapIndex) => this.item(parent, mapIndex));
  }

  /** Its own timers and its tasks'. Pages of items have theirs. */
  nextTimer(): number {
    const { timeoutAt = NEVER, deadlineAt = NEVER } = this.header;
    return this.tasks.reduce((at, task) => Math.min(at, task.nextTimer), Math.min(timeoutAt, deadlineAt));
  }
}

/** After this many losses in a row an instance runs alone. */
export const LOSSES_BEFORE_ALONE = 2;

export function queuedStatus({ tries, guards, spec }: Instance): Queued {
  const runsAlone = tries.losses >= LOSSES_BEFORE_ALONE || tries.wasCrowded === true;
  return {
    phase: "queued",
    hasBegun: tries.count > tries.beforeClear || guards !== undefined,
    runsAlone,
    staysInMemory: runsAlone || guards?.pool !== undefined || spec?.concurrency !== undefined,
  };
}

/** An item's part of its idempotency key. Undefined where that is the digest of its value. */
export const storedKeyOf = ({ key, parent, mapIndex }: Instance): string | undefined =>
  key?.ofItem ?? (parent.key?.itemsByPlace ? String(mapIndex) : undefined);

export function countStates(instances: Instance[]): TaskCounts {
  const counts: TaskCounts = {};
  for (const { state } of instances) counts[state] = (counts[state] ?? 0) + 1;
  return counts;
}
