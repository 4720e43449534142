import type { Server } from "./server.ts";
import { poll } from "./timing.ts";

/** The first request makes the scheduled DAGs' objects. This resolves once history has heard from them all. */
export async function registerFleet({ client }: Server, scheduledDags: number): Promise<void> {
  await poll("the schedules to be registered", 500, async () => {
    const known = (await client.metrics()).match(/^bide_dag_paused\{/gm) ?? [];
    return known.length >= scheduledDags;
  });
}
