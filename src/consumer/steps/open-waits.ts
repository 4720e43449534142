// The waits that a pass's code has come to, and that are not over.
import type { StepWait, Suspension } from "../../contract/steps.ts";
import { NEVER } from "../../engine/kernel/storage/store.ts";
import { show } from "../../engine/kernel/values/show.ts";
import { iso, plural } from "../../engine/kernel/values/text.ts";
import type { Answer, StepLog } from "./step-log.ts";

interface OpenWait {
  wait: StepWait;
  /** Its time has come, or its answer. */
  onRipe: (answer: Answer | undefined) => void;
}

function explain({ name, kind, pokes = 0, run, watch }: StepWait): string {
  const subject = `The step ${show(name)}`;
  if (kind === "sleep") return `${subject} is sleeping.`;
  if (kind === "poll") return `${subject} has no result yet, after ${plural(pokes, "call")}.`;
  if (watch) return `${subject} waits for the run of DAG "${watch.dagId}" at ${iso(watch.logicalDate)} to succeed.`;
  return run ? `${subject} waits for the run "${run.runId}" of DAG "${run.dagId}".` : `${subject} waits for its event.`;
}

/** Of waits that began together, a sleep is likely the timeout of the others. */
const isMoreTelling = (a: StepWait, b: StepWait): boolean =>
  a.after > b.after || (a.after === b.after && b.kind === "sleep" && (a.kind !== "sleep" || timeOf(a) < timeOf(b)));

const timeOf = ({ until, timeoutAt }: StepWait): number => until ?? timeoutAt ?? NEVER;

export class OpenWaits {
  readonly #log: StepLog;
  readonly #byName = new Map<string, OpenWait>();
  #dueAt = NEVER;
  #signals = 0;

  constructor(log: StepLog) {
    this.#log = log;
  }

  get dueAt(): number {
    return this.#dueAt;
  }

  get isEmpty(): boolean {
    return this.#byName.size === 0;
  }

  add(wait: StepWait, onRipe: OpenWait["onRipe"]): void {
    this.#byName.set(wait.name, { wait, onRipe });
    this.#dueAt = Math.min(this.#dueAt, this.#answerTo(wait) ? 0 : timeOf(wait));
  }

  /** Ends those that are over, in the order in which they came to be. Returns whether there were any. */
  ripen(now: number): boolean {
    const { signals, syncedAt } = this.#log;
    if (this.#dueAt > now && signals === this.#signals) return false;
    [this.#dueAt, this.#signals] = [NEVER, signals];
    const ripe: [at: number, open: OpenWait][] = [];
    for (const open of this.#byName.values()) {
      const [answer, at] = [this.#answerTo(open.wait), timeOf(open.wait)];
      // Only the object knows that no answer came before a timeout.
      if (answer || at <= (open.wait.until === undefined ? syncedAt : now)) ripe.push([answer?.[0].at ?? at, open]);
      else this.#dueAt = Math.min(this.#dueAt, at);
    }
    for (const [, { wait, onRipe }] of ripe.sort(([a], [b]) => a - b)) {
      this.#byName.delete(wait.name);
      onRipe(this.#answerTo(wait));
    }
    return ripe.length > 0;
  }

  describe(): Suspension {
    const waits = this.#byName.values().map(({ wait }) => wait);
    const wait = waits.reduce((best, each) => (isMoreTelling(each, best) ? each : best));
    const others = this.#byName.size - 1;
    return {
      kind: wait.kind as Suspension["kind"],
      step: wait.name,
      since: wait.startedAt,
      dueAt: this.#dueAt,
      until: wait.until ?? (wait.kind === "event" ? wait.timeoutAt : undefined),
      givesUpAt: wait.timeoutAt,
      reason:
        explain(wait) + (others > 0 ? ` ${plural(others, "other step")} ${others === 1 ? "waits" : "wait"} too.` : ""),
    };
  }

  /** An event that was sent to a step of another kind is no answer. */
  #answerTo({ name, kind, until }: StepWait): Answer | undefined {
    const answer = until === undefined ? this.#log.answers.get(name) : undefined;
    return (answer?.[0].sentBy !== undefined) === (kind === "event") ? answer : undefined;
  }
}
