// The lists that tasks fetch from outside, which change between one fetch and the next.
import type { Random } from "../../random.ts";

/** With few names and amounts, equal items are common. */
export interface Item {
  name: string;
  price: { amount: number; currency: string };
}

const drawPrice = (random: Random) => ({ amount: random.int(1, 2), currency: "EUR" });

export const drawItem = (random: Random): Item => ({
  name: random.pick(["ann", "bob", "cy", "di", "ed"]),
  price: drawPrice(random),
});

export const drawList = (random: Random): Item[] => random.times(random.pick([0, 2, 2]), 4, () => drawItem(random));

function reorderFields(item: Item): Item {
  const { name, price } = item;
  const { amount, currency } = price;
  return Object.keys(item)[0] === "name"
    ? { price: { currency, amount }, name }
    : { name, price: { amount, currency } };
}

export function changeList(random: Random, list: Item[]): Item[] {
  if (list.length === 0) return drawList(random);
  const at = random.int(0, list.length - 1);
  const item = list[at]!;
  return random.pick([
    () => list.toSpliced(at, 0, drawItem(random)),
    () => list.toSpliced(random.int(0, list.length), 0, item),
    () => list.toSpliced(at, 1),
    () => list.toReversed(),
    () => list.with(at, { ...item, price: drawPrice(random) }),
    () => list.map(reorderFields),
    () => list,
  ])();
}
