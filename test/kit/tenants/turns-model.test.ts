// Turns against a model that keeps plain lists.
import { expect, test } from "vitest";
import { SortedRows } from "../../../src/engine/kernel/storage/sorted-rows.ts";
import { sortable } from "../../../src/engine/kernel/storage/store.ts";
import { rankOf, Turns, type Member } from "../../../src/engine/kernel/turns.ts";
import { Random } from "../../sim/random.ts";

type Entry = Member & { priority: number };

const KEYS = ["", "a", "a/b", "ab", "é\n"];
const byClaim = (a: Entry, b: Entry) => b.priority - a.priority || +a.order - +b.order;

class Model {
  entries: Entry[] = [];
  readonly closed = new Set<string>();
  /** The keys that are open and have entries, in the order of their turns. */
  ring: string[] = [];

  of(key: string | undefined): Entry[] {
    return this.entries.filter((entry) => entry.key === key).toSorted(byClaim);
  }

  toBack(key: string | undefined): void {
    this.ring = this.ring.filter((other) => other !== key);
    if (key !== undefined && !this.closed.has(key) && this.of(key).length > 0) this.ring.push(key);
  }

  first(): Entry | undefined {
    const [seated] = this.ring.map((key) => this.of(key)[0]!).toSorted((a, b) => b.priority - a.priority);
    return [seated, this.of(undefined)[0]].filter((entry) => entry !== undefined).toSorted(byClaim)[0];
  }
}

test.each([1, 2, 3, 4])("Turns agrees with the model, and leaves no row (seed %i)", (seed) => {
  const [random, store, model] = [new Random(seed), new SortedRows(), new Model()];
  let serial = 0;
  const turns = new Turns(store, "line/", { serial: () => ++serial, isOpen: (key) => !model.closed.has(key) });

  function add(step: number) {
    const [key, priority] = [random.pick([...KEYS, undefined]), random.pick([0, 0, 0, 1, 1e9, -1, -1e9])];
    const entry = { key, priority, rank: rankOf(priority), order: sortable(random.int(0, 9) * 10_000 + step) };
    const [before] = model.of(key);
    model.entries.push(entry);
    if (!before || priority > before.priority) model.toBack(key);
    turns.add(entry, entry.order);
  }
  function remove(entry: Entry | undefined) {
    if (!entry) return;
    const wasFirst = model.of(entry.key)[0] === entry;
    model.entries = model.entries.filter((other) => other !== entry);
    if (wasFirst) model.toBack(entry.key);
    turns.remove(entry);
    expect(turns.has(entry)).toBe(false);
  }
  function toggle(key: string) {
    if (!model.closed.delete(key)) model.closed.add(key);
    model.toBack(key);
    turns.reseat(key);
  }
  function pass(key: string) {
    model.toBack(key);
    turns.passTurn(key);
  }

  for (let step = 0; step < 2_000; step++) {
    const key = random.pick(KEYS);
    const changes = [() => remove(model.first()), () => remove(random.pick(model.entries)), () => toggle(key)];
    if (random.chance(0.35)) add(step);
    else random.pick([...changes, () => pass(key)])();
    expect(turns.first()?.value, `step ${step}`).toBe(model.first()?.order);
    expect(turns.ofKey(key, 3)).toEqual(
      model
        .of(key)
        .map(({ order }) => order)
        .slice(0, 3),
    );
  }
  expect(model.entries.every((entry) => turns.has(entry))).toBe(true);
  for (const entry of model.entries) remove(entry);
  expect(store.list({ prefix: "", limit: 1 })).toEqual([]);
});
