// Each thing that a user can ask for is one function, which has the id of its route as its name.
import { type Call, type RouteId, routes } from "../contract/routes/index.ts";
import * as backfills from "./dags/backfills.ts";
import * as dags from "./dags/dags.ts";
import * as state from "./dags/state.ts";
import * as grid from "./dags/grid.ts";
import * as audit from "./deployment/audit.ts";
import * as diagnostics from "./deployment/diagnostics.ts";
import * as metrics from "./deployment/metrics.ts";
import * as overview from "./deployment/overview.ts";
import * as timings from "./deployment/timings.ts";
import * as circuits from "./guards/circuits.ts";
import * as pools from "./guards/pools.ts";
import { checkCall } from "./inputs/validate.ts";
import * as polling from "./reading/polling.ts";
import * as instances from "./runs/instances.ts";
import * as read from "./runs/read.ts";
import * as repair from "./runs/repair.ts";
import * as signals from "./runs/signals.ts";
import * as start from "./runs/start.ts";
import type { Scope } from "./service.ts";

export const operations = {
  ...backfills,
  ...dags,
  ...grid,
  ...state,
  ...audit,
  ...diagnostics,
  ...metrics,
  ...overview,
  ...timings,
  ...circuits,
  ...pools,
  ...polling,
  ...instances,
  ...read,
  ...repair,
  ...signals,
  ...start,
};

type Operations = typeof operations;

/** A webhook is left out: it is checked by its signature, over the bytes as they arrived. */
export type OperationId = Exclude<keyof Operations & RouteId, "receiveWebhook">;

/** Does an operation for a caller in code, with the checks and defaults that its route gives it over HTTP. */
export async function ask<Id extends OperationId>(
  scope: Scope,
  id: Id,
  call: Call<Id>,
): Promise<Awaited<ReturnType<Operations[Id]>>> {
  const operation = operations[id] as (scope: Scope, input: object) => ReturnType<Operations[Id]>;
  return await operation(scope, checkCall(routes[id], call));
}
