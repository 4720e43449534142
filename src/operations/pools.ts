import { poolObjectName } from "../engine/kernel/names.ts";
import type { PoolSpec } from "../contract/spec.ts";
import type { PoolView } from "../contract/views/guards.ts";
import { dagsWithTask, deliverNotices } from "./notices.ts";
import { lookUp, type Service } from "./service.ts";

const findPool = (service: Service, pool: string): PoolSpec =>
  lookUp(service.definitions.pools, pool, "There is no pool");

/** One call, so a slot that was freed a moment ago may still show as used. */
export const glanceAtPool = (service: Service, pool: string): Promise<PoolView> =>
  service.callTask(poolObjectName(pool), "getPool", { spec: findPool(service, pool) });

export async function readPool(service: Service, pool: string): Promise<PoolView> {
  const users = dagsWithTask(service.definitions, (task) => task.pool === pool);
  await deliverNotices(service, poolObjectName(pool), users, { pool: findPool(service, pool) });
  return glanceAtPool(service, pool);
}

export async function resizePool(
  service: Service,
  pool: string,
  slots: number | null,
  actor: string,
): Promise<PoolView> {
  return service.callTask(poolObjectName(pool), "resizePool", { spec: findPool(service, pool), slots, actor });
}
