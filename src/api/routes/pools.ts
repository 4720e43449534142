import { poolView } from "../../contract/views/guards.ts";
import { glanceAtPool, readPool, resizePool } from "../../operations/pools.ts";
import { pageOfNames } from "../paging.ts";
import { OPERATORS, READERS, route } from "../route.ts";
import { pageOf, pageQuery } from "../schemas/common.ts";
import { poolPatchBody } from "../schemas/guards.ts";

export const poolRoutes = [
  route(
    {
      id: "listPools",
      method: "get",
      path: "/api/v1/pools",
      summary: "List the pools, by name",
      allow: READERS,
      query: pageQuery,
      response: pageOf(poolView),
    },
    async ({ service, query }) => {
      const { items, nextCursor } = pageOfNames("pools", service.definitions.pools.keys(), query);
      return { items: await Promise.all(items.map((name) => glanceAtPool(service, name))), nextCursor };
    },
  ),
  route(
    {
      id: "getPool",
      method: "get",
      path: "/api/v1/pools/{name}",
      summary: "Read who holds a pool's slots and who waits",
      allow: READERS,
      response: poolView,
    },
    ({ service, path }) => readPool(service, path.name),
  ),
  route(
    {
      id: "resizePool",
      method: "patch",
      path: "/api/v1/pools/{name}",
      summary: "Resize a pool",
      allow: OPERATORS,
      body: poolPatchBody,
      response: poolView,
    },
    ({ service, path, body, identity }) => resizePool(service, path.name, body.slots, identity.actor),
  ),
];
