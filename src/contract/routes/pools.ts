import { z } from "zod";
import { limits } from "../limits.ts";
import { pageOf } from "../views/common.ts";
import { poolView } from "../views/guards.ts";
import { pageQuery } from "./inputs.ts";
import { OPERATORS, READERS, type RouteTable } from "./route.ts";

const poolPatchBody = z.strictObject({
  slots: z.int().min(0).max(limits.poolSlots).nullable().describe("Null goes back to the size in the code."),
});

export const poolRoutes = {
  listPools: {
    method: "GET",
    path: "/api/v1/pools",
    summary: "List the pools, by name",
    allow: READERS,
    query: pageQuery,
    response: pageOf(poolView),
  },
  getPool: {
    method: "GET",
    path: "/api/v1/pools/{name}",
    summary: "Read who holds a pool's slots and who waits",
    allow: READERS,
    query: z.strictObject({ key: z.string().min(1).max(limits.keyLength).optional().describe("One key's share.") }),
    response: poolView,
  },
  resizePool: {
    method: "PATCH",
    path: "/api/v1/pools/{name}",
    summary: "Resize a pool",
    allow: OPERATORS,
    body: poolPatchBody,
    response: poolView,
  },
} as const satisfies RouteTable;
