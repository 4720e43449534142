import { dag } from "bide";
import { ownDatabase } from "../../src/history/owner.ts";
import { cloudflareRuntime } from "../../src/worker/runtime.ts";
import type { Deployable } from "../meter/scheduler.ts";
import { fleet, grid, mapped, NotYet } from "./dags.ts";
import { deploy } from "./deploy.ts";
import { seedCrowd, seedHistory } from "./seed-history.ts";

const troubled = dag("troubled", { schedule: "@yearly" });
troubled.task("call", {
  retries: 2,
  retryDelay: "1ms",
  retryPolicy: { on: NotYet, action: "reschedule", delay: "1ms", maxReschedules: 3 },
  circuitBreaker: { maxFailures: 1 },
  pool: "shared",
  run({ log }) {
    for (let line = 0; line < 10; line++) log(`Line ${line}`);
    throw new NotYet("Busy");
  },
});

/** Its runs stay unfinished, so their pages poll as fast as they ever do. */
const wide = dag("wide");
const hold = wide.waitForEvent("hold", { timeout: "1d" });
for (let index = 1; index < 5_000; index++) wide.task(`t${index}`, { after: [hold], run: () => 1 });

const deployed = deploy({
  dags: [...fleet(), troubled, grid("graph", 500), wide, mapped("map")],
  pools: { shared: { slots: 5 } },
});

export const { DagObject, TaskObject, RunnerObject } = deployed;

export default {
  ...deployed,
  async fetch(request, env, ctx) {
    const seed = { "/bench/seed": seedHistory, "/bench/crowd": seedCrowd }[new URL(request.url).pathname];
    if (!seed) return deployed.fetch(request, env, ctx);
    // Claimed first, since these runs are in no object.
    await seed(await ownDatabase(cloudflareRuntime(env)), await request.json<never>());
    return new Response(null, { status: 204 });
  },
} satisfies Deployable;
