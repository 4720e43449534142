// Cost is counted in rows. The benchmark's section "tenants" has the full sizes.
import { expect, test } from "vitest";
import { totals } from "../../../bench/growth/work.ts";
import { turnsBehind, usageOfKeys, type Spread } from "../../../bench/growth/tenants.ts";

const rowsEach = async (spread: Spread) => totals(await usageOfKeys(spread)).rows / spread.runs;

test("behind 2,000 runs of one key, another key's run starts within a turn", async () => {
  expect(await turnsBehind(2_000)).toBeLessThanOrEqual(1);
});

test.each([false, true])("a key for each run costs no more than ten keys do (keyed pool: %s)", async (hasPool) => {
  const few = await rowsEach({ runs: 500, keys: 10, hasPool });
  expect(await rowsEach({ runs: 500, keys: 500, hasPool })).toBeLessThanOrEqual(few);
});

test("a DAG without these options pays nothing for them", async () => {
  const { rowsWritten, rowsRead } = await usageOfKeys({ runs: 500, keys: 0 });
  // What the engine used before it had keys.
  expect(rowsWritten).toBeLessThanOrEqual(4_691);
  expect(rowsRead / 500).toBeLessThan(3.05);
});
