import type { Problem } from "../contract/views/common.ts";

/** The API's answer to a request that failed. `message` is the problem's `detail`. */
export class ProblemError extends Error {
  override readonly name = "ProblemError";
  readonly status: number;
  readonly problem: Problem;

  constructor(problem: Problem) {
    super(problem.detail);
    this.status = problem.status;
    this.problem = problem;
  }
}
