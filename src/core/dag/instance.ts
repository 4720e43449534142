import type { TaskShape, TaskSpec } from "../spec.ts";
import type { TaskState } from "../states.ts";
import { NEVER } from "../store.ts";
import type { ErrorView, WaitingOn } from "../views/common.ts";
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

/** One task of one run, or one item of a mapped task. The public fields are what is stored. */
export class Instance {
  state: TaskState = "pending";
  /** Tries begun, over all clears. */
  tries?: number;
  /** The fields below describe a try that has no record of its own yet. */
  tryOpen?: true;
  startedAt?: number;
  endedAt?: number;
  ranOn?: string;
  error?: ErrorView;
  retryReason?: string;
  reschedules?: number;
  firstRescheduleAt?: number;
  pokes?: number;
  parks?: number;
  loggedBytes?: number;

  /** Small outputs are kept here. A larger one has a row of its own, and its size here. */
  output?: string;
  outputBytes?: number;
  note?: string;
  sentBy?: string;
  clears?: number;
  triesBeforeClear?: number;
  whenHeld?: true;

  token?: number;
  claimedAt?: number;
  /** A wake-up came before the report that parks it. */
  woken?: true;
  /** Lost executions in a row, and in all. */
  losses?: number;
  redeliveries?: number;
  postponedSince?: number;

  readyAt?: number;
  /** When its lease, delay or wait ends. */
  dueAt?: number;
  deadlineAt?: number;
  /** A sensor's or an event's timeout. */
  timeoutAt?: number;
  wait?: Wait;
  firstParkedAt?: number;
  /** The TaskObjects that may hold a place, a turn or a slot for it. */
  circuit?: string;
  pool?: string;

  /** It was ended by its trigger rule, so a repair upstream looks at it again. */
  ruledOut?: true;
  /** The circuit that skipped it, for replay. */
  skippedBy?: string;
  /** An open circuit, here or upstream, is why it did not run. */
  outage?: true;

  /** For a mapped task: its items now, the most it has ever had, and the clear count of the list's task. */
  items?: number;
  storedItems?: number;
  mappedFrom?: number;

  readonly #run: Run;
  readonly #task: number;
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
