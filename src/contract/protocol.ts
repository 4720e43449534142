// What passes between consumers and objects. Deploys mix versions, so fields are only ever added.
import type { Alert } from "./alert.ts";
import type { Decision } from "./decision.ts";
import type { LogLine } from "./history.ts";
import type { PoolSpec, RunCallback, TaskCallback } from "./spec.ts";
import type { RescheduleSource } from "./states.ts";
import type { DagMessage, LeasedSteps, PassReport, Suspension } from "./steps.ts";
import type { ErrorView } from "./views/common.ts";
import type { RunSummary } from "./views/run.ts";

/** An object gives no work to a consumer of an earlier one. */
export const PROTOCOL_VERSION = 2;

/** A lease is renewed, which is a write, only when less than this share of it is left. */
export const LEASE_RENEWAL = 0.6;
/** A consumer stops waiting for a job after this time, so its lease needs no heartbeat. */
export const JOB_TIMEOUT_MS = 30_000;

/** In a reply, params or an input that start so are not JSON, but the name of a value that travels once. */
export const VALUE_REFERENCE = "@";
/** Starts a name that holds for one reply. Any other is the value's digest, and a consumer may keep that value. */
export const REPLY_ONLY = "#";

/** "This DAG has work." `lane` is the binding of a routed queue, or "" for Bide's own. */
export interface Ticket {
  type: "ticket";
  dagId: string;
  lane: string;
  sentAtMs: number;
}

/** The DAGs that the minute trigger could not look in on within its own limits. */
export interface VisitMessage {
  type: "visit";
  dagIds: string[];
  tickMs?: number;
  baseUrl?: string;
}

/** For `bide doctor`. Its consumer tells the object `$bide` that it has come. */
interface PingMessage {
  type: "ping";
  id: string;
}

export type QueueMessage = Ticket | VisitMessage | PingMessage;

export interface AssetUpdate {
  asset: string;
  count: number;
  /** The latest update. One from outside has "" for its DAG and its run. */
  at: string;
  dagId: string;
  runId: string;
}

export interface LeasedRun {
  runId: string;
  runSeq: number;
  params: string;
  pinnedParams?: string;
  logicalDateMs: number;
  intervalStartMs: number;
  /** Unless it is the logical date. */
  intervalEndMs?: number;
  assets?: AssetUpdate[];
  eventKeys?: Record<string, string>;
  eventRounds?: Record<string, number>;
  key?: string;
  priority?: number;
  /** The DAGs of the calls that led to this run. */
  callers?: string[];
}

/** `json` is missing when the task has no output. */
export interface LeasedInput {
  taskId: string;
  json?: string;
  /** What a task that reads it fails with. */
  unreadable?: ErrorView;
}

export interface InstanceAddress {
  runId: string;
  taskId: string;
  mapIndex: number;
  token: number;
}

export interface Lease {
  token: number;
  run: LeasedRun;
  taskId: string;
  mapIndex: number;
  tryNumber: number;
  inputs: LeasedInput[];
  /** The `wiring` of the code that these inputs are meant for. */
  wiring?: string;
  item?: string;
  /** The item's part of the idempotency key, unless that is the digest of its value. */
  itemKey?: string;
  /** Sets the idempotency key apart from that of work which is meant to be done again. */
  keyRound?: number;
  backfill?: true;
  /** Only `when` is to be checked: the object itself sleeps, waits or maps. */
  whenOnly?: boolean;
  /** `when` is not asked again: a later "no" would hide the failed tries behind a skip. */
  whenHeld?: true;
  /** Committed counts of this try. */
  reschedules?: number;
  firstRescheduleMs?: number;
  pokes?: number;
  clears?: number;
  /** When the instance first became ready, which is its place in a line. */
  readyAtMs: number;
  /** The task's deadline. */
  endsAtMs?: number;
  /** A sensor's timeout, once it has been poked. */
  timeoutAtMs?: number;
  loggedBytes?: number;
  steps?: LeasedSteps;
}

export type Job =
  | { type: "taskCallback"; name: TaskCallback; lease: Lease; error?: ErrorView; reason?: string; output?: unknown }
  | { type: "runCallback"; name: RunCallback; run: RunSummary; params: string; pinnedParams?: string }
  | { type: "alert"; alert: Alert; channel: number; mark?: string; channels?: number }
  | { type: "asset"; reader: string; id: string; update: AssetUpdate }
  | { type: "message"; to: string; message: DagMessage };

export interface LeasedJob {
  key: string;
  job: Job;
}

export interface JobResult {
  /** Has the job tried again later. */
  error?: string;
  /** How long the service that refused it asks to be left alone. */
  retryAfterMs?: number;
}

/** How a circuit let an execution through. */
export interface CircuitPass {
  name: string;
  /** Changes whenever the circuit opens or closes, so that an older result is told apart. */
  epoch: number;
  probe: boolean;
}

export interface RescheduleGrant {
  source: RescheduleSource;
  count: number;
  atMs: number;
  wakeAtMs: number;
  timeoutAtMs?: number;
}

export type Outcome =
  /** `degraded` is the note for a success that rests on a degraded run. */
  | { type: "success"; output?: string; degraded?: string }
  | { type: "skipped"; note: string }
  /** `spentBudget` is set if it used up an invocation's subrequests or queries by itself. */
  | { type: "error"; error: ErrorView; decision: Decision; spentBudget?: true; startsOver?: true }
  /** The same, in an invocation that other tasks have drawn on. That is not its fault. */
  | { type: "crowded" }
  /** It read an input that it cannot have. */
  | { type: "misread"; error: ErrorView }
  | { type: "rescheduled"; grant: RescheduleGrant; decision: Decision; error?: ErrorView }
  | { type: "circuitOpen"; name: string; action: "skip" | "fail"; note: string }
  | { type: "parked"; on: "circuit" | "pool"; name: string; reason: string; untilMs?: number }
  /** It has nothing to do until one of its steps' waits ends. `signals` is how many answers it had seen. */
  | { type: "suspended"; wait: Suspension; signals: number }
  /** It goes on with its steps in another invocation. */
  | { type: "moved" }
  /** `when` said yes to a `whenOnly` lease. */
  | { type: "proceed" }
  /** Given back unstarted. */
  | { type: "returned" }
  /** A guard did not answer, this Worker's version of the task is not the object's, or its steps could not be stored. */
  | { type: "postponed"; cause: "unreachable" | "undefined" | "steps" }
  /** Stopped because its lease is gone. */
  | { type: "abandoned" };

export interface Report extends InstanceAddress {
  outcome: Outcome;
  /** Set if the task's code was called. */
  startedAtMs?: number;
  /** How long that took, on the consumer's clock. */
  waitMs?: number;
  /** Set if the task has a `when`, and its code was called. */
  whenHeld?: true;
  /** The waits that it made URLs for. */
  urlsFor?: string[];
  pass?: PassReport;
  circuit?: CircuitPass;
  /** The pool that was asked for a slot. */
  pool?: string;
  poolKey?: string;
  /** The pool said that a waiter of this DAG was next. */
  handsOver?: true;
}

export interface LogChunk extends InstanceAddress {
  part: number;
  tryNumber: number;
  lines: LogLine[];
  /** All that the try has logged so far. */
  bytes: number;
}

/** Tells a TaskObject how an execution ended, once the DagObject has committed it. */
export interface Notice extends InstanceAddress {
  /** Without one, the notice only frees what the instance held or waited for. */
  verdict?: { result: "success" | "failure" | "failedTry"; epoch: number; reason?: string };
  /** A probe's turn or a whole pool stays shut until then. */
  holdUntilMs?: number;
  /** Only this key of the pool is held. */
  poolKey?: string;
  /** The code may still be running, so the slot stays taken until then or until a further notice. */
  graceUntilMs?: number;
  /** A waiter that the DagObject has woken for the freed slot, which saves the pool's alarm and call. */
  successor?: InstanceAddress;
}

export interface NoticeBatch {
  seq: number;
  notices: Notice[];
}

/** Always starts at the oldest batch that is not acknowledged, so that the highest `seq` seen is enough to drop repeats. */
export interface NoticeDelivery {
  name: string;
  batches: NoticeBatch[];
  /** False when another consumer is delivering it: it then only rides on this one's own calls. */
  due: boolean;
}

export interface ExchangeRequest {
  v: number;
  consumerId: string;
  lane: string;
  ranOn: "queue" | "runner";
  runnerId?: string;
  /** On the first call for a batch's tickets: when the latest was sent, and how many there were. */
  ticketSentAtMs?: number;
  tickets?: number;
  reports: Report[];
  /** Leases still held, which this call renews. */
  held: InstanceAddress[];
  logs: LogChunk[];
  jobResults: ({ key: string } & JobResult)[];
  /** `behind` passes on what the TaskObject answered. */
  acks: { name: string; seq: number; behind?: boolean }[];
  /** The digests of the values that it has, which the reply need not carry. */
  keptValues?: string[];
  /** How many leases it takes, and how many of them it can start at once. */
  want: number;
  freeSlots: number;
  /** The longest task timeout that still fits into the invocation. */
  timeLeftMs: number;
  /** Its tasks are quick, so it will be back before a ticket could arrive. */
  quick: boolean;
  /** It has tasks or jobs under way. */
  isWorking: boolean;
  /** Of its invocation. */
  tasksSoFar: number;
  cpuSoFarMs: number;
  ageMs: number;
  /** The `atMs` of its last reply, and how much of the time since then its own clock accounts for. */
  clock?: { repliedAtMs: number; seenMs: number };
  /** Nothing runs in its invocation, and nothing will while it holds a lease marked `alone`. */
  idle: boolean;
  /** If there is no work, the reply may be held for a moment in case some comes. */
  canWait: boolean;
}

export interface UrlParts {
  baseUrl?: string;
  secret: string;
}

export interface ExchangeReply {
  leases: Lease[];
  jobs: LeasedJob[];
  /** Held tokens that are no longer valid. */
  revoked: number[];
  notices: NoticeDelivery[];
  /** The object's time, and the consumer's computing that the object has seen since the last reply. */
  atMs: number;
  cpuMs?: number;
  /** The scheduler's settings, which a task Worker has from nowhere else. Pools come when they may be needed. */
  leaseMs: number;
  pools?: [name: string, spec: PoolSpec][];
  /** What event URLs are made of. */
  urls?: UrlParts;
  /** Some of the leases are known to be slow, so the object does not expect the consumer back soon. */
  slow?: true;
  /** By name. */
  values?: Record<string, string>;
  /** The one lease must have the invocation to itself. */
  alone?: boolean;
  /** Work is left that this reply does not carry. */
  more?: boolean;
}
