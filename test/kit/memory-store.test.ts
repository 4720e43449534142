import * as fc from "fast-check";
import { expect, test } from "vitest";
import { MemoryStore } from "../../src/testing/platform/store.ts";

const key = fc.string({ unit: fc.constantFrom("a", "b", "/"), maxLength: 3 });
const optionalKey = fc.option(key, { nil: undefined });

test("a listing equals filtering and sorting every key", async () => {
  const range = fc.record({
    prefix: key,
    startAfter: optionalKey,
    end: optionalKey,
    limit: fc.nat(5),
    reverse: fc.boolean(),
  });
  const property = fc.property(fc.uniqueArray(key), range, (keys, asked) => {
    const store = new MemoryStore();
    for (const each of keys) store.put(each, "");
    const { prefix, startAfter, end, limit, reverse } = asked;
    const inside = keys
      .filter((each) => each.startsWith(prefix) && !(each <= startAfter!) && !(each >= end!))
      .toSorted();
    expect(store.list(asked).map(([each]) => each)).toEqual((reverse ? inside.toReversed() : inside).slice(0, limit));
  });
  await fc.assert(property, { seed: 1, numRuns: 500 });
});

test("a throw undoes its transaction, and an eviction all that is not durable", () => {
  const store = new MemoryStore();
  store.put("durable", "1");
  store.makeDurable();
  store.put("written", "2");
  const failing = () => {
    store.delete("durable");
    store.setAlarm(5);
    throw new Error("No");
  };
  expect(() => store.transaction(failing)).toThrow("No");
  expect([store.get("durable"), store.get("written"), store.alarmAtMs]).toEqual(["1", "2", null]);
  store.rollBack();
  expect(store.list({ prefix: "", limit: 9 })).toEqual([["durable", "1"]]);
});
