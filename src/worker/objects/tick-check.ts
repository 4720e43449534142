// A tick has no caller to show its object that a deploy has changed the DAG, and the cron trigger may be a minute away.
import type { Timetable } from "../../contract/spec.ts";
import { NEVER } from "../../engine/kernel/storage/store.ts";

/** Any commit can make a tick that is due, so a busy object checks this long before. */
const LEAD_MS = 1_000;
/** Long enough for the object that is asked to have left memory, and so to start on the deployed code. */
const GAP_MS = 15_000;

/** Has an object check its code before a tick, unless it has only just started, as that of an idle DAG has. */
export class TickCheck {
  readonly #timetable: Timetable;
  readonly #check: () => Promise<void>;
  #currentAt = Date.now();
  #notBefore = this.#currentAt + LEAD_MS;
  #dueAt: number | undefined;
  #checking: Promise<void> | undefined;

  constructor(timetable: Timetable, check: () => Promise<void>) {
    this.#timetable = timetable;
    this.#check = check;
  }

  /** What a call or an alarm must wait for, if anything. */
  pending(): Promise<void> | undefined {
    const now = Date.now();
    if (now < this.#notBefore) return this.#checking;
    this.#dueAt ??= (this.#timetable.next(this.#currentAt + LEAD_MS) ?? NEVER) - LEAD_MS;
    if (now < this.#dueAt) return undefined;
    this.#currentAt = now;
    this.#notBefore = now + GAP_MS;
    this.#dueAt = undefined;
    return (this.#checking = this.#check().finally(() => (this.#checking = undefined)));
  }
}
