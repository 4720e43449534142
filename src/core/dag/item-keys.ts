// An item's idempotency key follows its value, not its place. Mostly it is the value's digest, and nothing is stored.
// Before a repair takes items or their list away, their keys are written down, and the next items get them back.
import { canonicalJson, digest, digestJson } from "../../engine/kernel/values/digest.ts";
import { listJson, NEVER, putJson, sortable } from "../../engine/kernel/store.ts";
import type { Instance } from "./instance.ts";
import { keys } from "./keys.ts";
import type { DagState } from "./state.ts";
import { touch, touchHeader } from "./transition.ts";
import { hasStaleItems, readItem, sourceOf } from "./values.ts";

/** The digests of an item's value, and of what its task's `itemKey` makes of that. */
interface Identity {
  value: string;
  same: string;
}

interface GivenKey extends Identity {
  key: string;
}

const KEYS_PER_ROW = 5_000;

const prefixOf = ({ run, shape }: Instance): string => `${keys.itemKeys(run.header.seq)}${shape.id}/`;

function readGiven(state: DagState, parent: Instance): GivenKey[] {
  if (!parent.run.header.hasItemKeys) return [];
  return listJson<GivenKey[]>(state.store, { prefix: prefixOf(parent), limit: NEVER }).flatMap(([, row]) => row);
}

/** The list never gets shorter, so no row is left over. */
function writeGiven(state: DagState, parent: Instance, given: GivenKey[]): void {
  for (let at = 0; at < given.length; at += KEYS_PER_ROW) {
    putJson(state.store, prefixOf(parent) + sortable(at), given.slice(at, at + KEYS_PER_ROW));
  }
  parent.run.header.hasItemKeys = true;
  touchHeader(state, parent.run);
}

/** `fault` says why `itemKey` gave no answer. */
function identify(state: DagState, item: Instance): Identity & { fault?: string } {
  const json = readItem(state, item);
  const value = digestJson(json);
  const answer = item.spec?.itemKey?.(json);
  if (typeof answer === "string") return { value, same: digest(`itemKey ${answer}`) };
  return { value, same: value, fault: answer?.fault };
}

/** Undefined where it is the digest of the item's value. */
export const storedKeyOf = (item: Instance): string | undefined =>
  item.key ?? (item.parent.keysByPlace ? String(item.mapIndex) : undefined);

/** To be called before anything happens to a mapped task's items, or to their list. */
export function rememberKeys(state: DagState, parent: Instance): void {
  if (parent.items === undefined || sourceOf(parent).state !== "success" || hasStaleItems(parent)) return;
  const hasKey = (item: Instance): boolean => item.state !== "pending" || parent.keysByPlace === true;
  const items = parent.run.itemsOf(parent).filter((item) => hasKey(item) && !item.keyRemembered);
  if (items.length === 0) return;
  const [done, undone]: [GivenKey[], GivenKey[]] = [[], []];
  for (const item of items) {
    const { value, same } = identify(state, item);
    item.key = storedKeyOf(item) ?? value;
    item.keyRemembered = true;
    touch(state, item);
    (item.state === "success" ? done : undone).push({ value, same, key: item.key });
  }
  parent.keysByPlace = undefined;
  touch(state, parent);
  // Of equal items, those that did their work come first: if the list gets shorter, theirs are the keys to use again.
  const byKey = new Map([...done, ...readGiven(state, parent), ...undone, ...done].map((given) => [given.key, given]));
  writeGiven(state, parent, [...byKey.values()]);
}

/** Puts new keys in the place of these items' remembered ones. */
export function renewKeys(state: DagState, parent: Instance, items: Instance[]): void {
  const old = new Set(items.map((item) => item.key));
  // The old key stays listed, for no item, so that a further equal item is not given it.
  const renew = (given: GivenKey): GivenKey[] => [
    { ...given, key: `${given.same}.${state.nextId()}` },
    { value: "", same: "", key: given.key },
  ];
  const renewed = readGiven(state, parent).flatMap((given) => (old.has(given.key) ? renew(given) : given));
  writeGiven(state, parent, renewed);
}

/** Takes the items that get a remembered key out of `items`. */
function handBack(items: Map<Instance, Identity>, given: GivenKey[], by: keyof Identity, used: Set<string>): void {
  const free = Map.groupBy(given.filter(({ key }) => !used.has(key)).toReversed(), (entry) => entry[by]);
  for (const [item, identity] of items) {
    const key = free.get(identity[by])?.pop()?.key;
    if (key === undefined) continue;
    item.key = key;
    used.add(key);
    items.delete(item);
  }
}

/** Gives each pending item its key. Returns those that cannot have one, with the reason. */
export function assignKeys(state: DagState, parent: Instance): Map<Instance, string> {
  const faults = new Map<Instance, string>();
  if (parent.keysByPlace) return faults;
  const items = parent.run.itemsOf(parent);
  const given = readGiven(state, parent);
  if (given.length === 0 && !parent.spec?.itemKey) {
    const values = new Set(items.map((item) => canonicalJson(readItem(state, item))));
    if (values.size === items.length && items.every((item) => item.key === undefined)) return faults;
  }

  const givenByKey = new Map(given.map((entry) => [entry.key, entry]));
  const used = new Set<string>();
  const keyless = new Map<Instance, Identity>();
  for (const item of items) {
    const { fault, ...identity } = identify(state, item);
    if (item.state !== "pending") {
      // An item that has ended, and whose value has been replaced since, no longer stands for its key.
      const entry = givenByKey.get(item.key ?? "");
      if (entry && (entry.value === identity.value || entry.same === identity.same)) used.add(entry.key);
    } else if (fault === undefined) keyless.set(item, identity);
    else faults.set(item, fault);
    if (item.state === "pending") item.key = item.keyRemembered = undefined;
  }
  handBack(keyless, given, "value", used);
  handBack(keyless, given, "same", used);
  // A key starts with what it was made for, also if it was remembered under a deploy that lacked the `itemKey`.
  const asMade = given
    .filter(({ same }) => same !== "")
    .map((entry) => ({ ...entry, same: entry.key.split(/[-.]/)[0] ?? "" }));
  handBack(keyless, asMade, "same", used);

  const equals = new Map<string, number>();
  for (const [item, { same }] of keyless) {
    do {
      const earlier = equals.get(same) ?? 0;
      equals.set(same, earlier + 1);
      item.key = earlier === 0 ? same : `${same}-${earlier}`;
    } while (givenByKey.has(item.key));
  }
  return faults;
}
