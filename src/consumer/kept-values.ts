// Large params and inputs that many leases need. A Worker keeps the latest, so a map does not fetch them for each item.
import { REPLY_ONLY, VALUE_REFERENCE, type ExchangeReply, type LeasedRun } from "../contract/protocol.ts";
import type { DagDefinition, Definitions } from "../define/definition.ts";

/** In characters. What is made from a value takes several times that. */
const KEPT_LENGTH = 4_000_000;
const MOST_KEPT = 16;

export interface KeptValue {
  json: string;
  /** What has been worked out from it, for one DAG's code. */
  derived: WeakMap<object, Map<string, unknown>>;
}

/** By digest, so a value can never be taken for another. The least recently used comes first. */
const keptByCode = new WeakMap<Definitions, Map<string, KeptValue>>();
const keptParams = new WeakMap<{ params: string }, KeptValue>();

/** What a request may say it has. It lasts until the reply, whatever is dropped meanwhile. */
export const keptValues = (definitions: Definitions): ReadonlyMap<string, KeptValue> =>
  new Map(keptByCode.get(definitions));

function keep(definitions: Definitions, name: string, value: KeptValue): void {
  const kept = keptByCode.get(definitions) ?? new Map<string, KeptValue>();
  keptByCode.set(definitions, kept);
  kept.delete(name);
  if (name.startsWith(REPLY_ONLY)) return;
  kept.set(name, value);
  let length = kept.values().reduce((total, { json }) => total + json.length, 0);
  for (const [oldest, { json }] of kept) {
    if (kept.size === 1 || (length <= KEPT_LENGTH && kept.size <= MOST_KEPT)) return;
    kept.delete(oldest);
    length -= json.length;
  }
}

/** Puts the values in the place of a reply's references to them. */
export function resolveValues(
  definitions: Definitions,
  reply: ExchangeReply,
  had: ReadonlyMap<string, KeptValue>,
): void {
  if (!reply.values && had.size === 0) return;
  const used = new Map<string, KeptValue>();
  const find = (text: string | undefined): KeptValue | undefined => {
    if (!text?.startsWith(VALUE_REFERENCE)) return undefined;
    const name = text.slice(VALUE_REFERENCE.length);
    const value = used.get(name) ?? had.get(name) ?? { json: reply.values?.[name] as string, derived: new WeakMap() };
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
  for (const [name, value] of used) keep(definitions, name, value);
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
