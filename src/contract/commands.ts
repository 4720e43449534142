// Every call that an object takes. A call that is turned down throws a Refusal and changes nothing.
import type { Alert } from "./alert.ts";
import type { GuardReply, GuardRequest, RescheduleAnswer, RescheduleRequest } from "./guard-protocol.ts";
import type { DagStatus } from "./history.ts";
import type { AssetUpdate, ExchangeReply, ExchangeRequest, InstanceAddress, NoticeBatch } from "./protocol.ts";
import type { CircuitSpec, PoolSpec } from "./spec.ts";
import type { TaskState } from "./states.ts";
import type { Progress, ProgressQuery } from "./routes/polling.ts";
import type {
  Asker,
  CalledBy,
  DagMessage,
  JournalPage,
  JournalPart,
  RunAnswer,
  StepChanges,
  StepReceipt,
} from "./steps.ts";
import type { Page } from "./views/common.ts";
import type { BackfillView, Reprocess } from "./views/dag.ts";
import type { CircuitView, PoolView } from "./views/guards.ts";
import type { InstanceRef, InstanceView, TryView } from "./views/instance.ts";
import type { GraphTask, RunView } from "./views/run.ts";
import type { StateEntry, StepView } from "./views/steps.ts";

export interface NewRun {
  runId: string;
  /** Checked JSON. */
  params: string;
  logicalDateMs?: number;
  /** A webhook's. */
  key?: string;
  runAtMs?: number;
  /** Checked, and added to those that the DAG gives. */
  labels?: Record<string, string>;
}

interface Acted {
  /** Who asked, for the audit trail. */
  actor: string;
}

interface OnRun {
  runId: string;
}

export interface TriggerInput extends Acted {
  /** All or none. A known id with other params or another date is a conflict, except for a webhook. */
  runs: NewRun[];
  trigger: "api" | "code" | "webhook";
  /** Where this deployment is reached, for event URLs. */
  baseUrl?: string;
  /** Holds the reply until the runs end or this time is over. */
  waitMs?: number;
}

export interface ClearInput extends OnRun, Acted {
  /** Every task, if left out. */
  taskIds?: string[];
  /** Only this item of the mapped tasks named. */
  mapIndex?: number;
  /** Also what follows. Without it, only what these tasks had blocked is looked at again. */
  downstream: boolean;
  onlyFailed: boolean;
  /** Gives the cleared instances new idempotency keys. */
  fresh?: boolean;
  dryRun: boolean;
}

export interface MarkInput extends OnRun, InstanceRef, Acted {
  state: "success" | "failed" | "skipped";
  /** Checked JSON. */
  output?: string;
  note?: string;
}

export interface InstanceQuery extends OnRun {
  taskId?: string;
  state?: TaskState;
  /** One entry for a mapped task, in place of its items. */
  fold?: boolean;
  /** Leaves `output` null. With outputs, a page also ends at about 4 MB. */
  withoutOutputs?: boolean;
  cursor?: string;
  limit: number;
}

export interface StepEventTarget extends OnRun {
  taskId: string;
  mapIndex?: number;
  /** Default: the one step that waits for an event. */
  step?: string;
  /** From a minted URL. It names the item. */
  key?: string;
}

export interface BackfillInput extends Acted {
  fromMs: number;
  toMs: number;
  maxActiveRuns?: number;
  reprocess: Reprocess;
  fresh?: boolean;
  requestId?: string;
  dryRun: boolean;
}

export interface RunChange {
  run: RunView;
  changed: InstanceRef[];
  /** The ids of the tasks that the run's graph gains and loses. */
  joins: string[];
  leaves: string[];
}

export interface DagCommands {
  trigger(input: TriggerInput): { run: RunView; created: boolean }[];
  getRun(input: OnRun & { waitMs?: number }): RunView;
  getRunGraph(input: OnRun): GraphTask[];
  getProgress(input: OnRun & ProgressQuery): Progress;
  listInstances(input: InstanceQuery): Page<InstanceView>;
  /** `latestTry` is the one that history holds only inside the instance. */
  getInstance(input: OnRun & InstanceRef): { instance: InstanceView; runSeq: number; latestTry: TryView | null };
  cancel(input: OnRun & Acted & { note?: string }): RunChange;
  clear(input: ClearInput): RunChange;
  mark(input: MarkInput): RunChange;
  /** Only a finished run. */
  deleteRun(input: OnRun & Acted): null;
  /** `value` is checked JSON. `key` comes from a minted URL. The same value again is `created: false`, another a conflict. */
  sendEvent(input: OnRun & Acted & { taskId: string; value: string; key?: string }): { created: boolean };
  /** Refuses a key that was not minted for this task of this run. */
  checkEventKey(input: OnRun & { taskId: string; key: string }): null;
  /** Refuses a wrong key. `schema` is there once the step has begun to wait. */
  findStepEvent(input: StepEventTarget): { step: string; schema?: Record<string, unknown> };
  sendStepEvent(input: StepEventTarget & Acted & { value: string }): { created: boolean };
  listSteps(input: OnRun & InstanceRef & { withoutOutputs?: boolean; cursor?: string; limit: number }): Page<StepView>;
  listState(input: { prefix?: string; cursor?: string; limit: number }): Page<StateEntry>;
  getState(input: { key: string }): StateEntry;
  /** A `json` of null deletes the key. */
  setState(input: Acted & { key: string; json: string | null; ifVersion?: number }): StateEntry | null;
  setPaused(input: Acted & { paused: boolean }): DagStatus;
  /** `onQueue` counts the consumers of Bide's own queue that are busy with slow tasks of this DAG. */
  getStatus(input: null): DagStatus & { activeRuns: number; onQueue: number; alarmAtMs: number | null };
  /** The task ids of stored graphs, for reading `RunRecord.taskStates`. */
  getTaskIds(input: { graphIds: number[] }): Record<number, string[]>;
  startBackfill(input: BackfillInput): BackfillView;
  getBackfill(input: { backfillId: string }): BackfillView;
  listBackfills(input: { cursor?: string; limit: number }): Page<BackfillView>;
  steerBackfill(input: Acted & { backfillId: string; action: "pause" | "resume" | "cancel" }): BackfillView;
  /** One step of clearing what the circuit `name` skipped. Call again with `nextCursor` until that is null. */
  replay(input: Acted & { name: string; cursor?: string; dryRun?: boolean }): {
    runIds: string[];
    instances: number;
    nextCursor: string | null;
  };
  /** What the TaskObject `name` has yet to hear. Handing it over first lets a reader see a finished run's effect. */
  pendingNotices(input: { name: string }): NoticeBatch[];
  /** Sends what history lacks now, and says whether history has caught up. */
  syncHistory(input: null): boolean;
  /** Does what is due and revives a dropped alarm. A schedule that is new at `tickMs` still gets that tick. */
  visit(input: { tickMs?: number; baseUrl?: string }): null;
  /** Answers how long a message or a new runner took to come, or null after `waitMs`. "commit" makes one write and answers 0. */
  ping(input: { waitMs: number; by: "queue" | "runner" | "commit" }): number | null;
  pong(input: { id: string }): null;
  /** Repeats are dropped by `alert.id`. */
  raiseAlert(input: Alert): null;
  /** `audit` is set for an update from outside. */
  assetUpdated(input: { id: string; update: AssetUpdate; audit?: Acted & { detail: string } }): null;
  exchange(input: ExchangeRequest): ExchangeReply;
  /** For the holder of a lease, and null for any other. `reads` are keys of the state. */
  saveSteps(input: InstanceAddress & { changes: StepChanges; reads: string[] }): StepReceipt | null;
  readSteps(input: InstanceAddress & { cursor?: string; only?: JournalPart }): JournalPage | null;
  /** From another DAG's task. Null if the answer will come as a message. */
  callRun(input: { runId: string; params: string; logicalDate: number; calledBy: CalledBy }): RunAnswer | null;
  watchRun(input: { logicalDate: number; asker: Asker }): RunAnswer | null;
  hear(input: DagMessage): null;
  /** From the TaskObject `name`. Answers how many it took: the rest were too many for one commit, and come again. */
  wake(input: { name: string; instances: InstanceAddress[] }): number;
}

export interface TaskCommands {
  /** With an empty `admit`, this only delivers notices. */
  guard(input: GuardRequest): GuardReply;
  /** Null unless the circuit is closed and has these settings. It changes nothing. */
  closedEpoch(input: { spec: CircuitSpec }): number | null;
  reschedule(input: RescheduleRequest): RescheduleAnswer;
  getCircuit(input: { spec: CircuitSpec }): CircuitView;
  /** Until `untilMs`, when a probe runs; without it, until it is reset. */
  openCircuit(input: Acted & { spec: CircuitSpec; reason?: string; untilMs?: number }): CircuitView;
  resetCircuit(input: Acted & { spec: CircuitSpec }): CircuitView;
  getPool(input: { spec: PoolSpec; key?: string }): PoolView;
  /** Null goes back to the size in the code. */
  resizePool(input: Acted & { spec: PoolSpec; slots: number | null }): PoolView;
  syncHistory(input: null): boolean;
}

type Signature = (input: never) => unknown;
export type InputOf<Command> = Command extends Signature ? Parameters<Command>[0] : never;
export type OutputOf<Command> = Command extends Signature ? ReturnType<Command> : never;

export type Caller<Commands> = <Name extends keyof Commands & string>(
  objectName: string,
  command: Name,
  input: InputOf<Commands[Name]>,
) => Promise<OutputOf<Commands[Name]>>;
