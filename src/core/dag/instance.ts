import type { TaskShape, TaskSpec } from "../../contract/spec.ts";
import type { TaskState } from "../../contract/states.ts";
import { NEVER } from "../../engine/kernel/store.ts";
import type { ErrorView, WaitingOn } from "../../contract/views/common.ts";
import type { Run } from "./run.ts";

export interface Wait {
  kind: WaitingOn["kind"];
  since: number;
  reason?: string;
  until?: number;
  givesUpAt?: number;
  /** The list that it is found by while its run is out of memory. */
  channel?: string;
}

/** A consumer that runs a task into its deadline reports the error itself. The object steps in this much later. */
const REPORT_GRACE_MS = 2_000;

/**
 * One task of one run, or one item of a mapped task. The public fields are what is stored. They are only declared,
 * so that an instance has just those that it has used, and is quick to write out.
 */
export class Instance {
  state: TaskState = "pending";
  /** Tries begun, over all clears. */
  declare tries?: number;
  /** The fields below describe a try that has no record of its own yet. */
  declare tryOpen?: true;
  declare startedAt?: number;
  declare endedAt?: number;
  declare ranOn?: string;
  declare error?: ErrorView;
  declare retryReason?: string;
  declare reschedules?: number;
  declare firstRescheduleAt?: number;
  declare pokes?: number;
  declare parks?: number;
  declare loggedBytes?: number;

  /** Small outputs are kept here. A larger one has a row of its own, and its size here. */
  declare output?: string;
  declare outputRow?: string;
  declare outputBytes?: number;
  declare note?: string;
  declare sentBy?: string;
  declare clears?: number;
  declare triesBeforeClear?: number;
  declare whenHeld?: true;
  declare marked?: true;
  /** It had ended when something upstream was cleared or marked. */
  declare outdated?: true;
  /** The waits that it, or one of its items, made URLs for. */
  declare urlsFor?: string[];

  /** Set by a fresh clear. It holds for a task's items too. */
  declare keyRound?: number;
  /** For an item. See item-keys.ts. */
  declare key?: string;
  declare keyRemembered?: true;
  /** For a mapped task of format 1, whose items' keys are their positions. */
  declare keysByPlace?: true;

  declare token?: number;
  declare claimedAt?: number;
  /** A wake-up came before the report that parks it. */
  declare woken?: true;
  /** Lost executions in a row, and in all. */
  declare losses?: number;
  declare redeliveries?: number;
  declare postponedSince?: number;

  declare readyAt?: number;
  /** When its lease, delay or wait ends. */
  declare dueAt?: number;
  declare deadlineAt?: number;
  /** A sensor's or an event's timeout. */
  declare timeoutAt?: number;
  declare wait?: Wait;
  declare firstParkedAt?: number;
  /** The TaskObjects that may hold a place, a turn or a slot for it. */
  declare circuit?: string;
  declare pool?: string;

  /** It was ended by its trigger rule or for want of an input, so a repair upstream looks at it again. */
  declare ruledOut?: true;
  /** The circuit that skipped it, for replay. */
  declare skippedBy?: string;
  /** An open circuit, here or upstream, is why it did not run. */
  declare outage?: true;

  /** For a mapped task: its items now, the most it has ever had, and the clear count of the list's task. */
  declare items?: number;
  declare storedItems?: number;
  declare mappedFrom?: number;

  readonly #run: Run;
  #task: number;
  readonly #mapIndex: number;
  #json: string | undefined;

  constructor(run: Run, task: number, mapIndex: number) {
    this.#run = run;
    this.#task = task;
    this.#mapIndex = mapIndex;
  }

  /** Kept until it changes: a page is written again for each instance in it that moves. */
  get json(): string {
    return (this.#json ??= JSON.stringify(this));
  }

  changed(): void {
    this.#json = undefined;
  }

  get run(): Run {
    return this.#run;
  }

  get task(): number {
    return this.#task;
  }

  set task(position: number) {
    this.#task = position;
  }

  get name(): string {
    return this.#mapIndex < 0 ? this.shape.id : `${this.shape.id}[${this.#mapIndex}]`;
  }

  get mapIndex(): number {
    return this.#mapIndex;
  }

  get shape(): TaskShape {
    return this.#run.graph.tasks[this.#task] as TaskShape;
  }

  /** Today's settings, which a task that has left the code lacks. */
  get spec(): TaskSpec | undefined {
    return this.#run.graph.specs[this.#task];
  }

  /** The task of an item, or itself. */
  get parent(): Instance {
    return this.#run.task(this.#task);
  }

  /** A consumer calls its code. Otherwise the object sleeps, waits or maps, and a consumer checks only `when`. */
  get runsCode(): boolean {
    const { kind, each } = this.shape;
    return (kind === "task" || kind === "sensor") && (each === undefined || this.#mapIndex >= 0);
  }

  get isLeased(): boolean {
    return this.state === "running" && this.items === undefined;
  }

  /** The try that is under way, or that would begin next. */
  get tryNumber(): number {
    return (this.tries ?? 0) + (this.tryOpen ? 0 : 1);
  }

  get endsAt(): number {
    return Math.min(this.deadlineAt ?? NEVER, this.timeoutAt ?? NEVER);
  }

  get expiresAt(): number {
    return this.state === "running" && this.endsAt !== NEVER ? this.endsAt + REPORT_GRACE_MS : this.endsAt;
  }

  get nextTimer(): number {
    return Math.min(this.dueAt ?? NEVER, this.expiresAt);
  }
}
