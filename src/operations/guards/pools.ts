import type { Answer, Input } from "../../contract/routes/index.ts";
import type { PoolSpec } from "../../contract/spec.ts";
import type { PoolView } from "../../contract/views/guards.ts";
import { poolObjectName } from "../../engine/kernel/names.ts";
import { lookUp } from "../inputs/names.ts";
import { pageOfNames } from "../reading/paging.ts";
import type { Scope, Service } from "../service.ts";
import { dagsWithTask, deliverNotices } from "./notices.ts";

const findPool = (service: Service, pool: string): PoolSpec =>
  lookUp(service.definitions.pools, pool, "There is no pool");

/** One call, so a slot that was freed a moment ago may still show as used. */
const glanceAtPool = (service: Service, pool: string, key?: string): Promise<PoolView> =>
  service.callTask(poolObjectName(pool), "getPool", { spec: findPool(service, pool), key });

export async function listPools(scope: Scope, { query }: Input<"listPools">): Promise<Answer<"listPools">> {
  const { items, nextCursor } = pageOfNames("pools", scope.definitions.pools.keys(), query);
  return { items: await Promise.all(items.map((name) => glanceAtPool(scope, name))), nextCursor };
}

export async function getPool(scope: Scope, { name, query }: Input<"getPool">): Promise<Answer<"getPool">> {
  const users = dagsWithTask(scope.definitions, (task) => task.pool === name);
  await deliverNotices(scope, poolObjectName(name), users, { pool: findPool(scope, name) });
  return glanceAtPool(scope, name, query.key);
}

export async function resizePool(
  scope: Scope,
  { name, body: { slots } }: Input<"resizePool">,
): Promise<Answer<"resizePool">> {
  return scope.callTask(poolObjectName(name), "resizePool", { spec: findPool(scope, name), slots, actor: scope.actor });
}
