const MB = 1024 * 1024;

/** Every stated limit. Sizes are UTF-8 bytes of JSON. */
export const limits = {
  tasksPerDag: 5_000,
  edgesPerDag: 100_000,
  mappedItems: 10_000,
  /** Its tasks and all their items. */
  instancesPerRun: 200_000,
  /** Params, an event, one output, a step's result or a value of the state. A stored row holds 2 MB. */
  valueBytes: MB,
  /** All that one task receives. A call between objects carries 32 MiB. */
  inputBytes: 8 * MB,
  /** More than params may hold, since a mapping can pick a little out of a large delivery. */
  webhookBodyBytes: 5 * MB,
  /** The most that GitHub sends. It does not send a refused delivery again. */
  githubBodyBytes: 25 * MB,
  /** Of the 10 GB that a DAG's object can store: an alert goes out, and new runs are refused. */
  dagFillingBytes: 7e9,
  dagFullBytes: 9e9,
  /** With its waits. */
  stepsPerTask: 25_000,
  /** All that one instance's steps store: names, results, events and the state that it has read. */
  stepBytesPerTask: 16 * MB,
  /** The keys of its DAG's state that one instance reads or sets. */
  stateKeysPerTask: 1_000,
  /** Runs that were called by a run that was called, and so on. */
  callDepth: 8,
  nestingDepth: 64,
  logBytesPerTry: 256 * 1024,
  /** Error messages, reasons and notes are cut to this many characters. */
  messageLength: 1_000,
  /** DAG, task, pool and asset names. */
  nameLength: 100,
  /** Run ids, steps' names, and the keys of circuits, runs and state. */
  keyLength: 200,
  activeRunsPerKey: 1_000,
  labelsPerRun: 16,
  runsPerRequest: 1_000,
  runsPerBulkClear: 500,
  pageSize: 1_000,
  poolSlots: 10_000,
  /** A queue or alarm invocation ends at 15 minutes. */
  taskTimeoutMs: 14 * 60_000,
  /** How long code may go on after its signal has aborted. */
  graceMs: 10_000,
  /** The platform allows an invocation six connections. */
  tasksInFlight: 6,
} as const;
