// A task's journal: what its passes have stored, so that the next one goes on from there.
// Only the holder of the lease writes results and waits. What comes from outside is an answer, which it turns into a result.

export const stepKinds = ["step", "sleep", "poll", "event", "call", "run"] as const;
export type StepKind = (typeof stepKinds)[number];

export interface RunLink {
  dagId: string;
  runId: string;
}

/** Enough of an error to throw it again. */
export interface StoredError {
  name: string;
  message: string;
  /** The nearest class that Bide can make again. */
  type?: string;
  fields?: Record<string, string | number | boolean | null>;
  cause?: StoredError;
}

interface Begun {
  name: string;
  kind: StepKind;
  /** The number of the last result that the code had got when this began, or 0. */
  after: number;
  startedAt: number;
  run?: RunLink;
}

/** Stored with the step's value. Results and sets share one series of numbers. */
export interface StepResult extends Begun {
  number: number;
  endedAt: number;
  error?: StoredError;
}

/** Says that a `state.set` was committed. Made inside a step, it is stored with its value, since no later pass makes it. */
export interface SetRecord {
  number: number;
  key: string;
  /** As a step's `after`, and which of the sets at that point it was. */
  place?: [after: number, nth: number];
  inStep?: string;
}

export type JournalRecord = StepResult | SetRecord;

export interface StepWait extends Begun {
  /** The token of the lease that began it. An answer names it, so that a late one is not taken for a later wait's. */
  id: number;
  /** The end of a sleep, or a poll's next call. */
  until?: number;
  timeoutAt?: number;
  pokes?: number;
  /** The JSON Schema that an event is checked against as it comes in. */
  schema?: Record<string, unknown>;
  /** For a wait for a run that may not exist yet. */
  watch?: { dagId: string; logicalDate: number };
  /** The other DAG has heard of it. */
  isAsked?: true;
}

/** Stored with the event's value, or with what the other run gives. */
export interface StepAnswer {
  at: number;
  sentBy?: string;
  error?: StoredError;
}

/** What one row holds: JSON about a value, a tab, and the value's JSON. Neither has a tab or a line break of its own. */
export const joinRow = (about: object, json: string | undefined): string => `${JSON.stringify(about)}\t${json ?? ""}`;

export function splitRow<About>(row: string): [about: About, json: string | undefined] {
  const tab = row.indexOf("\t");
  return [JSON.parse(row.slice(0, tab)) as About, row.slice(tab + 1) || undefined];
}

/** The rows of a journal are named "<part>/<name>". A row of the log holds several records, one a line. */
export type JournalPart = "answer" | "log" | "read" | "wait";

export interface JournalPage {
  rows: [part: JournalPart, name: string, text: string][];
  /** To be sent as `cursor` for the rest. */
  next?: string;
}

/** What a lease has of its instance's journal. */
export interface LeasedSteps {
  /** Changes when the steps are dropped. */
  round: number;
  /** How many answers have come. */
  signals: number;
  /** The most results that a pass has got since the last clear. To get further is progress. */
  reached: number;
  atMs: number;
  page: JournalPage;
}

export interface StepChanges {
  /** The number after the last that is stored, by which a repeat is known. */
  from: number;
  lines: string[];
  /** The waits that these lines end, and those that begin or change. */
  ended: string[];
  waits: StepWait[];
  /** Events that do not fit their schema, and so make way for another. */
  unfit: string[];
  sets: [key: string, json: string | null][];
}

export interface StepReceipt {
  atMs: number;
  signals: number;
  /** The values of the keys that were asked for, in their order. */
  reads: (string | null)[];
  /** The key that someone else has changed since this instance read it. Nothing was stored. */
  conflict?: string;
  /** Executions were lost lately, so all of an invocation's time is to count as computing. */
  isWary?: true;
}

/** What a report says of its pass. */
export interface PassReport {
  changes?: StepChanges;
  reached: number;
  /** The steps and waits that are to run again, because of the error that ended the pass. */
  forget?: string[];
}

/** The wait that a suspended task shows, and when the first of all its waits needs it again. */
export interface Suspension {
  kind: Exclude<StepKind, "step">;
  step: string;
  since: number;
  dueAt: number;
  until?: number;
  givesUpAt?: number;
  reason: string;
}

/** A wait in another DAG, which an answer goes to. */
export interface Asker {
  dagId: string;
  runId: string;
  taskId: string;
  mapIndex: number;
  step: string;
  id: number;
  /** The tasks whose outputs it wants, if not all the leaves. */
  outputs?: string[];
}

export interface CalledBy extends Asker {
  /** The caller's `round`. Another one means that the caller has started over. */
  round: number;
  /** The DAGs of the calls that led here, outermost first. */
  chain: string[];
  waits: boolean;
}

export interface RunAnswer {
  json?: string;
  error?: StoredError;
}

/** From one DagObject to another, carried by a consumer until it arrives. */
export type DagMessage =
  | { type: "answer"; asker: Asker; answer: RunAnswer }
  /** `id` is later than that of the call which it cancels, and earlier than that of any call that follows. */
  | { type: "cancelChild"; runId: string; id: number; note: string }
  | { type: "unwatch"; asker: Asker; logicalDate: number };
