import type { DagSpec, StoredParams } from "../../../contract/spec.ts";
import type { ObjectState } from "../../kernel/storage/object-state.ts";
import { digestJson, isSameJson } from "../../kernel/values/digest.ts";
import { withPins } from "../../kernel/values/params.ts";
import type { RunHeader } from "../model/header.ts";
import { keys } from "./keys.ts";

/** A hint is forgotten past this many runs, which costs only a second look at their params. */
const MOST_REMEMBERED = 10_000;

/** Runs' params. Large ones have a row of their own, so that they are neither in memory nor written at each step. */
export class Params {
  readonly #state: ObjectState;
  readonly #fill: DagSpec["fillParams"];
  /** The runs whose params are known to have every default of today's schema. */
  readonly #filled = new Set<number>();
  #lateFills = 0;

  constructor(state: ObjectState, spec: DagSpec | undefined) {
    this.#state = state;
    this.#fill = spec?.fillParams;
  }

  read(header: Pick<RunHeader, "seq" | "params">): string | undefined {
    return header.params ?? this.#state.store.get(keys.params(header.seq));
  }

  /** Another one whenever the run's params may have changed. */
  idOf(seq: number): string {
    return `${seq}/params/${this.#state.life}.${this.#lateFills}`;
  }

  describe(header: RunHeader): unknown {
    const params: unknown = JSON.parse(this.read(header) ?? "{}");
    return header.pinnedParams ? JSON.parse(JSON.stringify(withPins(params, header.pinnedParams))) : params;
  }

  /** The digest of the params as they were sent. */
  digestOf(header: RunHeader): string {
    return header.sentParams ?? digestJson(this.read(header) ?? "{}");
  }

  /** Whether a trigger with these params repeats the one that made the run. */
  areSame(header: RunHeader, sent: string): boolean {
    return isSameJson(this.read(header) ?? "{}", sent) || header.sentParams === digestJson(sent);
  }

  /** For a new run. */
  store(header: RunHeader, sent: string, filled: StoredParams): void {
    this.#noteFilled(header);
    this.#write(header, sent, filled);
  }

  /** A deploy may have added a default since the run was made. `edit` is called before its header changes. */
  fillNewDefaults(header: RunHeader, edit: () => void): void {
    if (!this.#fill || this.#filled.has(header.seq)) return;
    const stored = { json: this.read(header) ?? "{}", pinned: header.pinnedParams };
    const filled = this.withDefaults(stored);
    this.#noteFilled(header);
    if (filled.json === stored.json && filled.pinned === stored.pinned) return;
    edit();
    this.#write(header, stored.json, filled);
    this.#lateFills++;
  }

  delete(header: RunHeader): void {
    if (header.params === undefined) this.#state.store.delete(keys.params(header.seq));
  }

  withDefaults(stored: StoredParams): StoredParams {
    if (!this.#fill) return stored;
    try {
      return this.#fill(stored);
    } catch {
      // The schema is users' code. Where it throws here, it does so for each task too, which then says why.
      return stored;
    }
  }

  #noteFilled({ seq }: RunHeader): void {
    if (this.#filled.size >= MOST_REMEMBERED) this.#filled.clear();
    if (this.#fill) this.#filled.add(seq);
  }

  #write(header: RunHeader, before: string, { json, pinned }: StoredParams): void {
    if (json !== before) header.sentParams ??= digestJson(before);
    header.pinnedParams = pinned;
    // They never move back from their row, which callbacks that are waiting may point to.
    header.params = Math.max(json.length, before.length) <= this.#state.sizes.inlineLength ? json : undefined;
    if (header.params === undefined) this.#state.store.put(keys.params(header.seq), json);
  }
}
