export const taskStates = [
  "pending",
  "queued",
  "running",
  "waiting",
  "up_for_retry",
  "up_for_reschedule",
  "success",
  "failed",
  "skipped",
  "upstream_failed",
  "cancelled",
] as const;
export type TaskState = (typeof taskStates)[number];

/** How history's `runs.task_states` spells each state. These are stored, so a letter never changes its meaning. */
export const stateLetters: Record<TaskState, string> = {
  pending: "a",
  queued: "b",
  running: "c",
  waiting: "d",
  up_for_retry: "e",
  up_for_reschedule: "f",
  success: "g",
  failed: "h",
  skipped: "i",
  upstream_failed: "j",
  cancelled: "k",
};

export const runStates = ["queued", "running", "success", "degraded", "failed", "cancelled"] as const;
export type RunState = (typeof runStates)[number];

export const runTriggers = ["api", "code", "webhook", "schedule", "backfill", "asset", "call"] as const;
export type RunTrigger = (typeof runTriggers)[number];

export const rescheduleSources = ["policy", "sensor", "circuit"] as const;
export type RescheduleSource = (typeof rescheduleSources)[number];

export const circuitStates = ["closed", "open", "half_open"] as const;
export type CircuitState = (typeof circuitStates)[number];

export const logLevels = ["debug", "info", "warn", "error"] as const;
export type LogLevel = (typeof logLevels)[number];

export type TaskCounts = Partial<Record<TaskState, number>>;

export const endStates = ["success", "failed", "skipped", "upstream_failed", "cancelled"] as const;
export type EndState = (typeof endStates)[number];

export const isTaskFinished = (state: TaskState): state is EndState =>
  (endStates as readonly TaskState[]).includes(state);
export const isRunFinished = (state: RunState): boolean => state !== "queued" && state !== "running";
