// The route table. The server, the checks of input, the OpenAPI document and the client's types all follow from it.
import { z } from "zod";
import { backfillRoutes } from "./backfills.ts";
import { circuitRoutes } from "./circuits.ts";
import { dagRoutes } from "./dags.ts";
import { instanceRoutes } from "./instances.ts";
import { pollingRoutes } from "./polling.ts";
import { poolRoutes } from "./pools.ts";
import { repairRoutes } from "./repair.ts";
import { runRoutes } from "./runs.ts";
import { sessionRoutes } from "./session.ts";
import { signalRoutes } from "./signals.ts";
import { stateRoutes } from "./state.ts";
import { systemRoutes } from "./system.ts";

export const routesByTag = {
  DAGs: dagRoutes,
  Runs: runRoutes,
  "Task instances": instanceRoutes,
  Polling: pollingRoutes,
  State: stateRoutes,
  Repair: repairRoutes,
  "Webhooks and events": signalRoutes,
  Backfills: backfillRoutes,
  Circuits: circuitRoutes,
  Pools: poolRoutes,
  Session: sessionRoutes,
  System: systemRoutes,
};

export const routes = {
  ...dagRoutes,
  ...runRoutes,
  ...instanceRoutes,
  ...pollingRoutes,
  ...stateRoutes,
  ...repairRoutes,
  ...signalRoutes,
  ...backfillRoutes,
  ...circuitRoutes,
  ...poolRoutes,
  ...sessionRoutes,
  ...systemRoutes,
};

export type Routes = typeof routes;
export type RouteId = keyof Routes;

type NamesIn<Path> = Path extends `${string}{${infer Name}}${infer Rest}` ? Name | NamesIn<Rest> : never;

/** Such as `{ dagId, runId }`. */
type PathParts<Id extends RouteId> = Record<NamesIn<Routes[Id]["path"]>, string>;

/** A route's query or body after its check, with the defaults filled in. */
type Checked<Id extends RouteId, Part extends "query" | "body"> =
  Routes[Id] extends Record<Part, infer Schema> ? z.output<Schema> : undefined;

/** A query as a caller writes it: numbers, flags and lists, all optional. */
export type Query<Id extends RouteId> = Partial<Checked<Id, "query">>;

/** A body as a caller writes it. */
export type Body<Id extends RouteId> = Routes[Id] extends { body: infer Schema } ? z.input<Schema> : undefined;

/** What a caller sends. */
export type Call<Id extends RouteId> = PathParts<Id> & { query?: Query<Id>; body?: Body<Id> };

/** What the operation receives. */
export type Input<Id extends RouteId> = PathParts<Id> & { query: Checked<Id, "query">; body: Checked<Id, "body"> };

export type Answer<Id extends RouteId> = Routes[Id] extends { response: infer Schema }
  ? z.output<Schema>
  : Routes[Id] extends { produces: string }
    ? string
    : void;
