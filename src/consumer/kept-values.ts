// Large params and inputs that many leases need. A Worker keeps the latest, so a map does not fetch them for each item.
import { REPLY_ONLY, VALUE_REFERENCE, type ExchangeReply, type LeasedRun } from "../contract/protocol.ts";
import type { DagDefinition, Definitions } from "../define/definition.ts";

/** In characters. What is made from a value takes several times that. */
const KEPT_LENGTH = 4_000_000;
/**
 * Each request names every long value, of which 250 fit, and the latest of the others. Naming thousands would cost more
 * than being sent a short one again.
 */
const LONG_LENGTH = 16_000;
const MOST_SHORT_NAMED = 16;

export interface KeptValue {
  json: string;
  /** What has been worked out from it, for one DAG's code. */
  derived: WeakMap<object, Map<string, unknown>>;
}

/** By digest, so a value can never be taken for another. In each map, the least recently used comes first. */
class Kept {
  readonly all = new Map<string, KeptValue>();
  readonly long = new Map<string, KeptValue>();
  readonly latestShort = new Map<string, KeptValue>();
  #length = 0;

  add(name: string, value: KeptValue): void {
    this.#drop(name);
    this.all.set(name, value);
    this.#length += value.json.length;
    (value.json.length >= LONG_LENGTH ? this.long : this.latestShort).set(name, value);
    for (const oldest of this.latestShort.keys()) {
      if (this.latestShort.size <= MOST_SHORT_NAMED) break;
      this.latestShort.delete(oldest);
    }
    for (const oldest of this.all.keys()) {
      if (this.all.size === 1 || this.#length <= KEPT_LENGTH) break;
      this.#drop(oldest);
    }
  }

  #drop(name: string): void {
    this.#length -= this.all.get(name)?.json.length ?? 0;
    for (const values of [this.all, this.long, this.latestShort]) values.delete(name);
  }
}

const keptByCode = new WeakMap<Definitions, Kept>();
const keptParams = new WeakMap<{ params: string }, KeptValue>();

function keptFor(definitions: Definitions): Kept {
  const kept = keptByCode.get(definitions) ?? new Kept();
  keptByCode.set(definitions, kept);
  return kept;
}

/** What a request may say it has. It lasts until the reply, whatever is dropped meanwhile. */
export function keptValues(definitions: Definitions): ReadonlyMap<string, KeptValue> {
  const { long, latestShort } = keptFor(definitions);
  return new Map([...long, ...latestShort]);
}

/** Puts the values in the place of a reply's references to them. */
export function resolveValues(
  definitions: Definitions,
  reply: ExchangeReply,
  had: ReadonlyMap<string, KeptValue>,
): void {
  if (!reply.values && had.size === 0) return;
  const kept = keptFor(definitions);
  const used = new Map<string, KeptValue>();
  const find = (text: string | undefined): KeptValue | undefined => {
    if (!text?.startsWith(VALUE_REFERENCE)) return undefined;
    const name = text.slice(VALUE_REFERENCE.length);
    const known = used.get(name) ?? had.get(name) ?? kept.all.get(name);
    const value = known ?? { json: reply.values?.[name] as string, derived: new WeakMap() };
    used.set(name, value);
    return value;
  };
  const resolveParams = (holder: { params: string }): void => {
    const value = find(holder.params);
    if (!value) return;
    holder.params = value.json;
    keptParams.set(holder, value);
  };
  for (const { run, inputs } of reply.leases) {
    resolveParams(run);
    for (const input of inputs) input.json = find(input.json)?.json ?? input.json;
  }
  for (const { job } of reply.jobs) {
    if (job.type === "taskCallback") resolveParams(job.lease.run);
    if (job.type === "runCallback") resolveParams(job);
  }
  for (const [name, value] of used) if (!name.startsWith(REPLY_ONLY)) kept.add(name, value);
}

export const hasKeptParams = (run: LeasedRun): boolean => keptParams.has(run);

/** Works something out from a run's params: once if they are kept, and otherwise each time. */
export function fromParams<Result>(run: LeasedRun, dag: DagDefinition, what: string, derive: () => Result): Result {
  const derived = keptParams.get(run)?.derived;
  if (!derived) return derive();
  const results = derived.get(dag) ?? new Map<string, unknown>();
  derived.set(dag, results);
  const key = `${what} ${run.pinnedParams}`;
  if (!results.has(key)) results.set(key, derive());
  return results.get(key) as Result;
}
