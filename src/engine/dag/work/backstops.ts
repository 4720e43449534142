import type { DagSpec, PoolSpec } from "../../../contract/spec.ts";
import type { ObjectState } from "../../kernel/storage/object-state.ts";
import { dueRange, firstTime, listJson, NEVER, putJson, sortable } from "../../kernel/storage/store.ts";
import { backoffMs, doubling } from "../../kernel/time/backoff.ts";
import { digest } from "../../kernel/values/digest.ts";
import type { Standing } from "../books/standing.ts";
import { prefixes } from "../storage/keys.ts";

const BACKOFF = doubling(30_000, 3_600_000);
const MARKS = "backstopped/";
const BEHIND = "behind";

/** Changes with any circuit or pool of a DAG. */
export function guardsSignature(spec: DagSpec | undefined, pools: ReadonlyMap<string, PoolSpec>): string {
  const guarded = spec?.tasks.filter(({ circuit, pool }) => circuit !== undefined || pool !== undefined) ?? [];
  return digest(JSON.stringify(guarded.map(({ id, circuit, pool }) => [id, circuit, pool, pools.get(pool ?? "")])));
}

/** While anything is parked on a TaskObject, it is called now and then: its alarm may be lost, or its settings old. */
export class Backstops {
  readonly #state: ObjectState;
  readonly #standing: Standing;
  readonly #todaysSignature: () => string;
  /** The `guardsSignature` of the code under which all that is parked was last looked at. */
  readonly #stored: { parkedUnder: string | undefined };
  #dueAt: number;
  /** The TaskObjects that are to be looked at since a deploy. Undefined when that is done. */
  #unchecked: string[] | undefined;

  constructor(state: ObjectState, standing: Standing, todaysSignature: () => string) {
    this.#state = state;
    this.#standing = standing;
    this.#todaysSignature = todaysSignature;
    this.#stored = state.meta.part<{ parkedUnder: string | undefined }>({ parkedUnder: undefined });
    this.#dueAt = firstTime(state.store, prefixes.backstops);
    if (this.#dueAt === NEVER || this.#stored.parkedUnder === todaysSignature()) return;
    this.#unchecked = state.store.list({ prefix: MARKS, limit: NEVER }).map(([key]) => key.slice(MARKS.length));
  }

  get dueAt(): number {
    return this.#unchecked ? this.#state.now : this.#dueAt;
  }

  /** Undefined when nothing is parked. */
  get signature(): string | undefined {
    return this.#stored.parkedUnder;
  }

  ensure(name: string): void {
    if (this.#state.store.get(MARKS + name) !== undefined) return;
    this.#state.store.put(MARKS + name, "");
    this.#set(name, 0);
    this.#noteSignature();
  }

  /** The same for a TaskObject that owes history or an alert. The answer to each call says whether it still does. */
  watchUntilCaughtUp(name: string): void {
    this.ensure(name);
    if (this.#state.store.get(MARKS + name) !== BEHIND) this.#state.store.put(MARKS + name, BEHIND);
  }

  /** One step. `look` calls a TaskObject, and returns false if it is to be looked at again in the next step. */
  fire(isParkedOn: (name: string) => boolean, look: (name: string) => boolean): void {
    const { store, sizes, now } = this.#state;
    if (this.dueAt > now) return;
    const names = this.#unchecked?.splice(-sizes.rowsPerScan) ?? [];
    const due = listJson<{ name: string; round: number }>(store, dueRange(prefixes.backstops, now, sizes.rowsPerScan));
    for (const [key, { name, round }] of due) {
      store.delete(key);
      const wasBehind = store.get(MARKS + name) === BEHIND;
      if (wasBehind) store.put(MARKS + name, "");
      if (wasBehind || isParkedOn(name)) {
        names.push(name);
        this.#set(name, round + 1);
      } else store.delete(MARKS + name);
    }
    const left = [...(this.#unchecked ?? []), ...names.filter((name) => !look(name))];
    this.#unchecked = left.length > 0 ? left : undefined;
    this.#dueAt = firstTime(store, prefixes.backstops);
    this.#noteSignature();
  }

  /** History has it too, which is how the minute trigger knows that a deploy calls for a visit. */
  #noteSignature(): void {
    const signature = this.#dueAt === NEVER ? undefined : this.#todaysSignature();
    if (this.#unchecked || signature === this.#stored.parkedUnder) return;
    this.#stored.parkedUnder = signature;
    this.#standing.changed();
  }

  #set(name: string, round: number): void {
    const at = this.#state.now + backoffMs(BACKOFF, round);
    putJson(this.#state.store, `${prefixes.backstops}${sortable(at)}/${name}`, { name, round });
    this.#dueAt = Math.min(this.#dueAt, at);
  }
}
