import type { TaskSpec } from "../../../contract/spec.ts";
import type { ObjectState } from "../../kernel/storage/object-state.ts";
import { NEVER, readJson } from "../../kernel/storage/store.ts";

const KEY = "lessons";
const VITAL_CPU_MS = 1_000;
/** What a loss or a spent budget has taught holds this long. */
const CAUTION_MS = 86_400_000;
/** A ticket that took longer stood behind a slow task, which says nothing of the queue. */
const LONGEST_PICKUP_MS = 6_000;
/** Tickets that have been late for less than this say more about slow tasks than about the queue. */
const LATE_SPELL_MS = 10 * 60_000;
/** A ticket is overdue this long after a quarter more than its usual time. */
export const OVERDUE_MS = 500;

export const overdueAfterMs = (pickupMs: number): number => 1.25 * pickupMs + OVERDUE_MS;

/** What one execution of a task takes. */
export interface TaskCost {
  /** On its consumer's clock, which on Cloudflare moves only while it waits. */
  waitMs: number;
  /** The time that this clock did not show. */
  cpuMs: number;
  /** So many tasks in one invocation have spent its budget of subrequests or queries. */
  crowd?: { size: number; until: number };
  /** About how many items it has, if it is mapped. */
  items?: number;
}

interface Pickup {
  ms: number;
  /** Since when every ticket has been overdue. */
  lateSince?: number;
}

interface Stored {
  tasks: [taskId: string, cost: TaskCost][];
  pickups: [lane: string, pickup: Pickup][];
  waryUntil: number;
}

/** Times are told apart only when they differ by half, and by more than a call's jitter. */
const differs = (a: number, b: number): boolean => Math.abs(a - b) > 20 + Math.min(a, b) / 2;

/** A higher figure counts at once, and a lower one by halves. */
const blend = (sample: number, old: number): number => Math.max(sample, (old + sample) / 2);

function nextPickup(known: Pickup, ms: number, now: number): Pickup {
  if (ms <= overdueAfterMs(known.ms)) return { ms: ms < known.ms && differs(ms, known.ms) ? ms : known.ms };
  const { lateSince = now } = known;
  return now - lateSince >= LATE_SPELL_MS && ms <= LONGEST_PICKUP_MS ? { ms } : { ms: known.ms, lateSince };
}

const copyOf = (costs: Map<string, TaskCost>): Map<string, TaskCost> =>
  new Map([...costs].map(([taskId, cost]) => [taskId, { ...cost }]));

/** What a DAG has learned of its tasks and its queues. It is stored, since most DAGs leave memory between runs. */
export class Lessons {
  readonly #state: ObjectState;
  readonly #tasks: Map<string, TaskCost>;
  readonly #pickups: Map<string, Pickup>;
  /** The costs as they were last stored. */
  #saved: Map<string, TaskCost>;
  #waryUntil: number;
  #isWorthSaving = false;
  /** To forget it would cost an execution, or a ticket's time. */
  #isVital = false;

  constructor(state: ObjectState, specs: ReadonlyMap<string, TaskSpec>) {
    const { tasks = [], pickups = [], waryUntil = 0 } = readJson<Stored>(state.store, KEY) ?? {};
    this.#state = state;
    this.#tasks = new Map(tasks.filter(([taskId]) => specs.has(taskId)));
    this.#saved = copyOf(this.#tasks);
    this.#pickups = new Map(pickups);
    this.#waryUntil = waryUntil;
  }

  /** Executions were lost lately, perhaps to computing that was hidden among their waits. */
  get isWary(): boolean {
    return this.#waryUntil > this.#state.now;
  }

  costOf(taskId: string): Readonly<TaskCost> | undefined {
    return this.#tasks.get(taskId);
  }

  /** The most tasks that an invocation may have had, with this one. */
  crowdLimit(taskId: string): number {
    const crowd = this.#tasks.get(taskId)?.crowd;
    return crowd && crowd.until > this.#state.now ? crowd.size : NEVER;
  }

  /** How long a ticket takes when nothing is in its way. */
  pickupMs(lane: string): number | undefined {
    return this.#pickups.get(lane)?.ms;
  }

  /** The last ticket was overdue, so a slow task of some DAG may be in the way. */
  isHeldUp(lane: string): boolean {
    return this.#pickups.get(lane)?.lateSince !== undefined;
  }

  itemsOf(taskId: string): number {
    return this.#tasks.get(taskId)?.items ?? 0;
  }

  noteExecution(taskId: string, waitMs: number, cpuMs: number): void {
    const cost = this.#entry(taskId);
    cost.waitMs = blend(waitMs, cost.waitMs);
    cost.cpuMs = blend(cpuMs, cost.cpuMs);
    const saved = this.#saved.get(taskId);
    this.#isWorthSaving ||= !saved || differs(saved.waitMs, cost.waitMs) || differs(saved.cpuMs, cost.cpuMs);
    this.#isVital ||= cost.cpuMs > Math.max(VITAL_CPU_MS, 1.5 * (saved?.cpuMs ?? 0));
  }

  noteItems(taskId: string, items: number): void {
    const cost = this.#tasks.get(taskId);
    if (!cost || cost.items === items) return;
    cost.items = items;
    this.#isWorthSaving ||= differs(this.#saved.get(taskId)?.items ?? 0, items);
  }

  /** Without a size, the task has spent a budget all by itself, so the others were not to blame. */
  noteCrowd(taskId: string, size?: number): void {
    if (size !== undefined && size >= this.crowdLimit(taskId)) return;
    this.#entry(taskId).crowd = size === undefined ? undefined : { size, until: this.#state.now + CAUTION_MS };
    this.#isVital = true;
  }

  noteLoss(): void {
    this.#isVital ||= !this.isWary;
    this.#waryUntil = this.#state.now + CAUTION_MS;
  }

  notePickup(lane: string, ms: number): void {
    const known = this.#pickups.get(lane);
    if (!known && ms > LONGEST_PICKUP_MS) return;
    const next = known ? nextPickup(known, ms, this.#state.now) : { ms };
    this.#pickups.set(lane, next);
    // A runner may have done the work already, and then no send to history follows.
    this.#isVital ||= next.ms !== known?.ms || next.lateSince !== known.lateSince;
  }

  save(what: "vital" | "all"): void {
    if (!this.#isVital && !(this.#isWorthSaving && what === "all")) return;
    this.#isVital = this.#isWorthSaving = false;
    this.#saved = copyOf(this.#tasks);
    const stored: Stored = { tasks: [...this.#tasks], pickups: [...this.#pickups], waryUntil: this.#waryUntil };
    this.#state.store.put(
      KEY,
      JSON.stringify(stored, (_key, value: unknown) => (typeof value === "number" ? Math.round(value) : value)),
    );
  }

  #entry(taskId: string): TaskCost {
    let cost = this.#tasks.get(taskId);
    if (!cost) this.#tasks.set(taskId, (cost = { waitMs: 0, cpuMs: 0 }));
    return cost;
  }
}
