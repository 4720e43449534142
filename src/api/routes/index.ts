import { z } from "zod";
import { ALL_ROLES, type Route, route } from "../route.ts";
import { backfillRoutes } from "./backfills.ts";
import { circuitRoutes } from "./circuits.ts";
import { dagRoutes } from "./dags.ts";
import { instanceRoutes } from "./instances.ts";
import { poolRoutes } from "./pools.ts";
import { repairRoutes } from "./repair.ts";
import { runRoutes } from "./runs.ts";
import { sessionRoutes } from "./session.ts";
import { signalRoutes } from "./signals.ts";
import { systemRoutes } from "./system.ts";

const openApiRoute = route(
  {
    id: "getOpenApi",
    method: "get",
    path: "/api/v1/openapi.json",
    summary: "Read this document",
    allow: ALL_ROLES,
    response: z.object({}).loose(),
    standsAlone: true,
  },
  async ({ service }): Promise<Record<string, unknown>> => {
    // Loaded on demand, so that the generator adds nothing to the Worker's start-up.
    const { openApiDocument } = await import("../openapi.ts");
    return { ...openApiDocument(routesByTag, service.definitions.basePath) };
  },
);

const routesByTag: Record<string, Route[]> = {
  DAGs: dagRoutes,
  Runs: runRoutes,
  "Task instances": instanceRoutes,
  Repair: repairRoutes,
  "Webhooks and events": signalRoutes,
  Backfills: backfillRoutes,
  Circuits: circuitRoutes,
  Pools: poolRoutes,
  Session: sessionRoutes,
  System: [...systemRoutes, openApiRoute],
};

export const routes: Route[] = Object.values(routesByTag).flat();
