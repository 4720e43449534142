// An item's idempotency key follows its value, not its place. Mostly it is the value's digest, and nothing is stored.
// Before a repair takes items or their list away, their keys are written down, and the next items get them back.
import { listJson, NEVER, putJson, sortable } from "../../kernel/storage/store.ts";
import { canonicalJson, digest, digestJson } from "../../kernel/values/digest.ts";
import { show } from "../../kernel/values/show.ts";
import { messageOf } from "../../kernel/values/thrown.ts";
import type { Dag } from "../dag.ts";
import { storedKeyOf, type Instance } from "../model/run.ts";
import { Journal } from "../storage/journal.ts";
import { keys } from "../storage/keys.ts";
import { hasStaleItems } from "../storage/outputs.ts";
import { hasList } from "../storage/settled.ts";

/** The digests of an item's value, and of what its task's `itemKey` makes of that. */
interface Identity {
  value: string;
  same: string;
}

interface GivenKey extends Identity {
  key: string;
}

const prefixOf = ({ run, shape }: Instance): string => `${keys.itemKeys(run.header.seq)}${shape.id}/`;

function readGiven(dag: Dag, parent: Instance): GivenKey[] {
  if (!parent.run.header.hasItemKeys) return [];
  return listJson<GivenKey[]>(dag.store, { prefix: prefixOf(parent), limit: NEVER }).flatMap(([, row]) => row);
}

/** The list never gets shorter, so no row is left over. */
function writeGiven(dag: Dag, parent: Instance, given: GivenKey[]): void {
  const perRow = dag.sizes.itemKeysPerRow;
  for (let at = 0; at < given.length; at += perRow)
    putJson(dag.store, prefixOf(parent) + sortable(at), given.slice(at, at + perRow));
  dag.runs.editHeader(parent.run).hasItemKeys = true;
}

export function setKey(dag: Dag, instance: Instance, change: Instance["key"]): void {
  const key = { ...instance.key, ...change };
  dag.runs.edit(instance).key = Object.values(key).some((part) => part !== undefined) ? key : undefined;
}

/** `fault` says why `itemKey` gave no answer. */
function identify(dag: Dag, item: Instance): Identity & { fault?: string } {
  const json = dag.values.readItem(item);
  const value = digestJson(json);
  const itemKey = item.spec?.itemKey;
  if (!itemKey) return { value, same: value };
  try {
    const key = itemKey(JSON.parse(json));
    const isText = (typeof key === "string" && key !== "") || Number.isFinite(key);
    if (isText) return { value, same: digest(`itemKey ${JSON.stringify(String(key))}`) };
    return { value, same: value, fault: `itemKey must give a text, at once, but for this item it gave ${show(key)}.` };
  } catch (error) {
    return { value, same: value, fault: `itemKey threw for this item: ${dag.mask(messageOf(error))}` };
  }
}

/** To be called before anything happens to a mapped task's items, or to their list. */
export function rememberKeys(dag: Dag, parent: Instance): void {
  if (!parent.items || !hasList(parent) || hasStaleItems(parent)) return;
  const hasKey = (item: Instance): boolean => item.state !== "pending" || parent.key?.itemsByPlace === true;
  const items = parent.run.itemsOf(parent).filter((item) => hasKey(item) && !item.key?.isRemembered);
  if (items.length === 0) return;
  const [done, undone]: [GivenKey[], GivenKey[]] = [[], []];
  for (const item of items) {
    const { value, same } = identify(dag, item);
    const key = storedKeyOf(item) ?? value;
    setKey(dag, item, { ofItem: key, isRemembered: true });
    (item.state === "success" ? done : undone).push({ value, same, key });
  }
  setKey(dag, parent, { itemsByPlace: undefined });
  // Of equal items, those that did their work come first: if the list gets shorter, theirs are the keys to use again.
  const byKey = new Map([...done, ...readGiven(dag, parent), ...undone, ...done].map((given) => [given.key, given]));
  writeGiven(dag, parent, [...byKey.values()]);
}

/** It stays listed, for no item, so that a further equal item is not given it. */
const retired = ({ key }: GivenKey): GivenKey => ({ value: "", same: "", key });

/** Puts new keys in the place of these items' remembered ones. */
export function renewKeys(dag: Dag, parent: Instance, items: Instance[]): void {
  const old = new Set(items.map((item) => item.key?.ofItem));
  const renew = (given: GivenKey): GivenKey[] => [{ ...given, key: `${given.same}.${dag.nextId()}` }, retired(given)];
  const renewed = readGiven(dag, parent).flatMap((given) => (old.has(given.key) ? renew(given) : given));
  writeGiven(dag, parent, renewed);
}

/** Gives an instance that is under way a new key. */
export function renewOwnKey(dag: Dag, instance: Instance): void {
  if (!instance.isItem) return setKey(dag, instance, { round: dag.nextId() });
  const { value, same } = identify(dag, instance);
  const old = storedKeyOf(instance) ?? value;
  setKey(dag, instance, { ofItem: `${same}.${dag.nextId()}`, isRemembered: undefined });
  const given = readGiven(dag, instance.parent);
  if (!given.some(({ key }) => key === old)) return;
  writeGiven(
    dag,
    instance.parent,
    given.map((entry) => (entry.key === old ? retired(entry) : entry)),
  );
}

/** Takes the items that get a remembered key out of `items`. */
function handBack(
  dag: Dag,
  items: Map<Instance, Identity>,
  given: GivenKey[],
  by: keyof Identity,
  used: Set<string>,
): void {
  const free = Map.groupBy(given.filter(({ key }) => !used.has(key)).toReversed(), (entry) => entry[by]);
  for (const [item, identity] of items) {
    const key = free.get(identity[by])?.pop()?.key;
    if (key === undefined) continue;
    setKey(dag, item, { ofItem: key });
    used.add(key);
    items.delete(item);
  }
}

/** Gives each pending item its key. Returns those that cannot have one, with the reason. */
export function assignKeys(dag: Dag, parent: Instance): Map<Instance, string> {
  const faults = new Map<Instance, string>();
  if (parent.key?.itemsByPlace) return faults;
  const items = parent.run.itemsOf(parent);
  const given = readGiven(dag, parent);
  if (given.length === 0 && !parent.spec?.itemKey) {
    const values = new Set(items.map((item) => canonicalJson(dag.values.readItem(item))));
    if (values.size === items.length && items.every((item) => item.key === undefined)) return faults;
  }

  const givenByKey = new Map(given.map((entry) => [entry.key, entry]));
  const used = new Set<string>();
  const keyless = new Map<Instance, Identity>();
  for (const item of items) {
    const { fault, ...identity } = identify(dag, item);
    if (item.state !== "pending") {
      // An item that has ended, and whose value has been replaced since, no longer stands for its key.
      const entry = givenByKey.get(item.key?.ofItem ?? "");
      if (entry && (entry.value === identity.value || entry.same === identity.same)) used.add(entry.key);
    } else if (item.key?.ofItem !== undefined && item.steps && !new Journal(dag, item).isEmpty) {
      // It resumes, so an equal item must not get the key under which its steps ran.
      used.add(item.key.ofItem);
      continue;
    } else if (fault === undefined) keyless.set(item, identity);
    else faults.set(item, fault);
    if (item.state === "pending") dag.runs.edit(item).key = undefined;
  }
  handBack(dag, keyless, given, "value", used);
  handBack(dag, keyless, given, "same", used);
  // A key starts with what it was made for, also if it was remembered under a deploy that lacked the `itemKey`.
  const asMade = given
    .filter(({ same }) => same !== "")
    .map((entry) => ({ ...entry, same: entry.key.split(/[-.]/)[0] ?? "" }));
  handBack(dag, keyless, asMade, "same", used);

  const equals = new Map<string, number>();
  for (const [item, { same }] of keyless) {
    let key: string;
    do {
      const earlier = equals.get(same) ?? 0;
      equals.set(same, earlier + 1);
      key = earlier === 0 ? same : `${same}-${earlier}`;
    } while (givenByKey.has(key));
    setKey(dag, item, { ofItem: key });
  }
  return faults;
}
