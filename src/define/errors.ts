/** Thrown by a task to end as `skipped`. The message becomes its note. */
export class SkipError extends Error {
  override name = "SkipError";
}

/** Thrown by a task to end as `failed` at once, with no retry and without asking the retry policy. */
export class FailError extends Error {
  override name = "FailError";
  /** False keeps the failure out of the task's circuit: bad input need not open it for everyone. */
  readonly countsAsFailure: boolean;

  constructor(message?: string, options: ErrorOptions & { countsAsFailure?: boolean } = {}) {
    super(message, options);
    this.countsAsFailure = options.countsAsFailure ?? true;
  }
}

/** A mistake in a DAG or in the scheduler's options, thrown when it is defined. */
export class DefinitionError extends Error {
  override name = "DefinitionError";

  constructor(where: string, problem: string) {
    super(`${where}: ${problem}`);
  }
}

export { messageOf } from "../engine/kernel/values/thrown.ts";
