import { expect, test, vi } from "vitest";
import { drawPlan, type DagPlan } from "./plan.ts";
import { tenantBugs } from "./planted-tenant-bugs.ts";
import { Random } from "./random.ts";
import { runSimulator } from "./spawn.ts";
import { addTenants, FIRST_TENANT_SEED } from "./tenants.ts";

function seedsWith(needs: (dag: DagPlan) => boolean = () => true): number[] {
  const seeds = [];
  for (let seed = FIRST_TENANT_SEED; seeds.length < 500; seed++) {
    const plan = drawPlan(new Random(seed));
    if (addTenants(plan, seed) && plan.dags.some(needs)) seeds.push(seed);
  }
  return seeds;
}

test("300 seeds with tenants keep every promise", { timeout: 300_000 }, async () => {
  const { summary, report } = await runSimulator("--seed", String(FIRST_TENANT_SEED), "--count", "300");
  expect(report).toBe("");
  expect(summary.seeds).toBe(300);
});

test.for(Object.entries(tenantBugs))("the checks catch %s", { timeout: 300_000 }, async ([name, { breaks, needs }]) => {
  vi.stubEnv("NODE_OPTIONS", `--import=${new URL("planted-tenant-bugs.ts", import.meta.url).href}`);
  const { summary } = await runSimulator("--seed", seedsWith(needs).join(","), "--plant", name).finally(() =>
    vi.unstubAllEnvs(),
  );
  expect(breaks).toContain(summary.failures[0]?.guarantee);
});
