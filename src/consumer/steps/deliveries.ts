// Hands results to the task's code in the order in which they were stored, so that a race keeps its winner.
import type { StepResult } from "../../contract/steps.ts";
import { NEVER } from "../../engine/kernel/storage/store.ts";
import { fieldOf, messageOf } from "../../engine/kernel/values/thrown.ts";
import type { Entry, StepLog } from "./step-log.ts";
import { reviveError } from "./stored-error.ts";

/** Of a thrown error's causes and members, this many are looked at. */
const MOST_LINKS = 1_000;
/** A shorter message could be part of another by chance. */
const TELLING_LENGTH = 8;

function wrappedBy(thrown: unknown): unknown[] {
  const members = fieldOf(thrown, "errors");
  return [fieldOf(thrown, "cause"), ...(Array.isArray(members) ? (members as unknown[]) : [])].filter(Boolean);
}

export class Deliveries {
  /** The number of the latest result that the code has got. */
  last = 0;
  readonly #log: StepLog;
  readonly #asked = new Map<string, PromiseWithResolvers<unknown>>();
  readonly #byError = new Map<unknown, Entry>();
  /** Those that were passed over, and have been asked for since. They keep their order too. */
  readonly #late: Entry[] = [];
  #cursor = 0;
  #delivered = 0;
  #askedAndThere = 0;
  #seen = 0;

  constructor(log: StepLog) {
    this.#log = log;
  }

  ask(name: string): Promise<unknown> {
    this.#countNew();
    const asked = Promise.withResolvers<unknown>();
    // The code may look at it only later.
    asked.promise.catch(() => {});
    this.#asked.set(name, asked);
    const entry = this.#log.byName.get(name);
    if (entry) this.#askedAndThere++;
    if (entry && entry.result.number < (this.#log.entries[this.#cursor]?.result.number ?? NEVER))
      this.#late.splice(this.#late.findLastIndex(({ result }) => result.number < entry.result.number) + 1, 0, entry);
    return asked.promise;
  }

  /** A "gap" is a result that the code has not asked for, before one that it has. */
  next(): Entry | "gap" | undefined {
    this.#countNew();
    if (this.#askedAndThere === this.#delivered) return undefined;
    const entry = this.#late[0] ?? (this.#log.entries[this.#cursor] as Entry);
    return this.#asked.has(entry.result.name) ? entry : "gap";
  }

  skipGap(): void {
    while (this.next() === "gap") this.#cursor++;
  }

  /** For the entry that is next. Returns whether other steps were under way beside it, whose results must not overtake it. */
  deliver(entry: Entry): boolean {
    const { name, number, error } = entry.result;
    const asked = this.#asked.get(name);
    this.#asked.delete(name);
    if (!this.#late.shift()) this.#cursor++;
    this.#delivered++;
    this.last = Math.max(this.last, number);
    entry.isDelivered = true;
    if (error) {
      const thrown = entry.thrown ? entry.thrown.error : reviveError(error);
      this.#byError.set(thrown, entry);
      asked?.reject(thrown);
    } else asked?.resolve(entry.json === undefined ? undefined : JSON.parse(entry.json));
    return this.#asked.size > 0 || (this.#log.entries[this.#cursor]?.result.after ?? number) < number;
  }

  /** The step whose error this is, or wraps: as a cause, as a member, or by quoting the latest. */
  sourceOf(thrown: unknown): StepResult | undefined {
    const links = new Set([thrown]);
    let first: StepResult | undefined;
    for (const link of links) {
      const result = this.#byError.get(link)?.result;
      if (result && result.number < (first?.number ?? NEVER)) first = result;
      else if (!result && links.size < MOST_LINKS) for (const each of wrappedBy(link)) links.add(each);
    }
    const latest = this.#byError.values().find(({ result }) => result.number === this.last)?.result;
    const quoted = latest?.error?.message ?? "";
    return first ?? (quoted.length >= TELLING_LENGTH && messageOf(thrown).includes(quoted) ? latest : undefined);
  }

  /** A result that is new was asked for before it was there. */
  #countNew(): void {
    const { entries } = this.#log;
    for (; this.#seen < entries.length; this.#seen++) if (entries[this.#seen]?.isNew) this.#askedAndThere++;
  }
}
