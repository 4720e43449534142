// What keys cost, and how long one key waits for another, on the virtual clock.
import assert from "node:assert/strict";
import { z } from "zod";
import { dag } from "../../src/index.ts";
import type { Usage } from "../../src/testing/usage/meter.ts";
import { Rig } from "./rig.ts";

const params = z.object({ tenant: z.string() });
const key = (context: { params: { tenant: string } }): string => context.params.tenant;
const MAX_ACTIVE_RUNS = 10;

/** Queues so many runs of one key and then one of another. Returns how many of the first start while that one waits. */
export async function turnsBehind(backlog: number): Promise<number> {
  const started: string[] = [];
  const flow = dag("flow", { params, key, maxActiveRuns: 1 });
  flow.task("work", { run: (context) => (started.push(key(context)), rig.sleep("1s", context.signal)) });
  const rig: Rig = new Rig({ dags: [flow] }, { invariants: false });
  await rig.triggerAll("flow", Array<object>(backlog).fill({ tenant: "large" }));
  await rig.advance("2500ms");
  const before = started.length;
  await rig.trigger("flow", { tenant: "small" });
  await rig.advance("10s");
  return started.includes("small") ? started.indexOf("small") - before : Infinity;
}

export interface Spread {
  runs: number;
  /** With none, the DAG has no `key`. */
  keys: number;
  hasPool?: boolean;
}

/** What so many runs of one task use, spread over so many keys, until history has them. */
export async function usageOfKeys({ runs, keys, hasPool }: Spread): Promise<Usage> {
  let done = 0;
  const flow = dag("flow", {
    params,
    maxActiveRuns: MAX_ACTIVE_RUNS,
    ...(keys > 0 && { key, maxActiveRunsPerKey: 1 }),
  });
  flow.task("work", {
    pool: hasPool ? { name: "crm", key } : undefined,
    run: ({ signal }) => rig.sleep("1s", signal).then(() => ++done),
  });
  const pools = { crm: { slots: 1, rateLimit: { limit: 100, per: "10s" } } } as const;
  const rig: Rig = new Rig({ dags: [flow], pools }, { invariants: false });
  const tenantOf = (index: number): string => String(index % Math.max(keys, 1)).padStart(6, "0");
  await rig.triggerAll(
    "flow",
    Array.from({ length: runs }, (_, index) => ({ tenant: tenantOf(index) })),
  );
  await rig.advance("1d");
  assert.equal(done, runs);
  return rig.usage();
}
