// A pass's view of its DAG's state.
import { byteLength } from "../../engine/kernel/values/json.ts";
import type { Entry, StepLog } from "./step-log.ts";

/** Null stands for a key that is deleted. */
export type Sets = Map<string, string | null>;

type Place = [after: number, nth: number];

export class PassState {
  readonly #log: StepLog;
  /** What the code has set so far, committed or not. */
  readonly #own: Sets = new Map();
  readonly #unsent = new Map<string, { json: string | null; place: Place }>();
  /** For each key, where in the code it was last set: in this pass, and by a set that is committed. */
  readonly #latest = new Map<string, Place>();
  readonly #committed = new Map<string, Place>();
  /** What steps have set from inside. */
  readonly #byStep = new Map<string, Sets>();
  #loaded = 0;

  constructor(log: StepLog) {
    this.#log = log;
  }

  get unsentBytes(): number {
    return this.#unsent.values().reduce((total, { json }) => total + byteLength(json ?? ""), 0);
  }

  /** The sets of a step that is about to run. */
  setsOf(step: string): Sets | undefined {
    this.#load();
    return this.#byStep.get(step);
  }

  ownValue(key: string): string | null | undefined {
    return this.#own.get(key);
  }

  /** A later pass comes by the same place again, and knows by that whether the set is committed. */
  set(key: string, json: string | null, after: number): void {
    this.#load();
    const latest = this.#latest.get(key);
    const place: Place = [after, latest?.[0] === after ? latest[1] + 1 : 0];
    const [doneAfter, doneNth] = this.#committed.get(key) ?? [-1, 0];
    this.#latest.set(key, place);
    this.#own.set(key, json);
    if ((after - doneAfter || place[1] - doneNth) > 0) this.#unsent.set(key, { json, place });
  }

  /** Adds all that was set outside steps to what is stored next. */
  commit(): void {
    for (const [key, { json, place }] of this.#unsent) this.#log.addSet({ key, place }, json);
    this.#unsent.clear();
  }

  commitInStep(step: string, sets: Sets): void {
    for (const [key, json] of sets) {
      this.#log.addSet({ key, inStep: step }, json);
      this.#noteInStep(step, key, json);
    }
  }

  /** The code after a step sees what that has set, whether it ran in this pass or not. */
  onDelivered({ result, isNew }: Entry): void {
    for (const [key, json] of this.setsOf(result.name) ?? []) {
      this.#own.set(key, json);
      // After a deploy that has added a step, a set that came before this one is not known by its place.
      if (!isNew) this.#unsent.delete(key);
    }
  }

  #noteInStep(step: string, key: string, json: string | null): void {
    this.#byStep.set(step, (this.#byStep.get(step) ?? new Map<string, string | null>()).set(key, json));
  }

  #load(): void {
    for (const { sets } = this.#log; this.#loaded < sets.length;) {
      const [{ key, place, inStep = "" }, json = null] = sets[this.#loaded++] as StepLog["sets"][number];
      if (place) this.#committed.set(key, place);
      else this.#noteInStep(inStep, key, json);
    }
  }
}
