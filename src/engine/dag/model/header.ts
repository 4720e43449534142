import type { AssetUpdate } from "../../../contract/protocol.ts";
import type { RunState, RunTrigger, TaskCounts } from "../../../contract/states.ts";
import type { CalledBy } from "../../../contract/steps.ts";

/** What is stored of a run besides its instances. */
export interface RunHeader {
  /** Missing in format 1. */
  format?: number;
  /** Never used again, even when a deleted run's id is. */
  seq: number;
  runId: string;
  state: RunState;
  trigger: RunTrigger;
  triggeredBy?: string;
  graphId: number;
  backfillId?: string;
  assets?: AssetUpdate[];
  calledBy?: CalledBy;

  /** Missing when they are large and have a row of their own. */
  params?: string;
  pinnedParams?: string;
  /** The digest of the params as they were sent, if defaults have been filled in since. */
  sentParams?: string;

  logicalDate: number;
  runAt?: number;
  /** Either end is the logical date, unless it is given. */
  intervalStart?: number;
  intervalEnd?: number;
  createdAt: number;
  startedAt?: number;
  endedAt?: number;
  /** How long it lay finished before repairs reopened it. */
  idleMs?: number;
  timeoutAt?: number;
  deadlineAt?: number;

  late?: true;
  /** Its timeout, and not a person, cancelled the tasks that are cancelled. */
  timedOut?: true;
  /** It was stopped, and will end so once its teardowns have run. */
  stopping?: "cancelled" | "failed";
  /** In a run with teardowns: the leases that were taken away while their code may still run. */
  stillRunning?: { token: number; until: number }[];
  /** The teardowns that had begun at the last repair, and whose set-ups have not been cleared since. */
  tornDown?: string[];
  note?: string;
  /** Kept once it has ended, so that reading it needs no instance. */
  counts?: TaskCounts;
  /** Set once `maxConsecutiveFailedRuns` has counted it: which failure of the DAG it was, or 0. */
  failureNumber?: number;

  /** "" in a DAG with a `key` that has given none. */
  key?: string;
  priority?: number;
  labels?: Record<string, string>;
  /** Why those three could not be worked out. */
  traitsFault?: string;
  isDebounced?: true;
  /** Its row among the running runs of its key, and its place in the queue of runs. */
  keyEntry?: string;
  queueEntry?: string;
  /** It is listed by logical date, for `dependsOnPast` and `waitForRun`. */
  dated?: true;

  /** Sets its idempotency keys apart from those of a deleted run with the same id. */
  keyRound?: number;
  /** Those of tasks that have left the graph, the latest last. */
  leftKeyRounds?: [taskId: string, keyRound: number][];
  hasItemKeys?: true;
  hasSteps?: true;

  /** For each task that waits for an event: the secret behind its URLs, how many events it has used up, who sent one. */
  eventKeys?: Record<string, string>;
  eventRounds?: Record<string, number>;
  eventSenders?: Record<string, string>;
  /** Those whose URLs of format 1, which hold the bare secret, are still good. */
  bareEventKeys?: string[];
}
