/** After a restart the code may be new, so the runs that wait on `dependsOnPast` are gone through once. */
export class PastCheck {
  /** The number of the last run that was looked at. Undefined when all have been. */
  #afterSeq: number | undefined = 0;

  /** `look` deals with the next run after a number and returns its own, or undefined if there is none. */
  step(limit: number, look: (afterSeq: number) => number | undefined): "done" | "more" {
    for (let runs = 0; runs < limit && this.#afterSeq !== undefined; runs++) this.#afterSeq = look(this.#afterSeq);
    return this.#afterSeq === undefined ? "done" : "more";
  }
}
