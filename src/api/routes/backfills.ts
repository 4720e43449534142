import { backfillView } from "../../contract/views/dag.ts";
import { readRange } from "../../operations/inputs.ts";
import { findDag } from "../../operations/service.ts";
import { requireKnownDag } from "../known-dags.ts";
import { OPERATORS, READERS, type Route, route } from "../route.ts";
import { pageOf, pageQuery } from "../schemas/common.ts";
import { backfillBody } from "../schemas/dags.ts";

const BACKFILLS = "/api/v1/dags/{dagId}/backfills";

const steeringRoute = (action: "pause" | "resume" | "cancel", summary: string): Route =>
  route(
    {
      id: `${action}Backfill`,
      method: "post",
      path: `${BACKFILLS}/{backfillId}/${action}`,
      summary,
      allow: OPERATORS,
      response: backfillView,
    },
    async (call) => {
      const { dagId, backfillId } = call.path;
      await requireKnownDag(call, dagId);
      return call.service.callDag(dagId, "steerBackfill", { backfillId, action, actor: call.identity.actor });
    },
  );

export const backfillRoutes = [
  route(
    {
      id: "startBackfill",
      method: "post",
      path: BACKFILLS,
      summary: "Run a schedule's ticks over a range of dates",
      allow: OPERATORS,
      body: backfillBody,
      response: backfillView,
      statuses: { 201: "The backfill has started.", 200: "What a backfill would do, for a dry run." },
    },
    async ({ c, service, path: { dagId }, body: { from, to, ...options }, identity }) => {
      const range = readRange(from, to, findDag(service, dagId).timezone);
      const backfill = await service.callDag(dagId, "startBackfill", { ...range, ...options, actor: identity.actor });
      if (!options.dryRun) c.status(201);
      return backfill;
    },
  ),
  route(
    {
      id: "listBackfills",
      method: "get",
      path: BACKFILLS,
      summary: "List a DAG's backfills",
      allow: READERS,
      query: pageQuery,
      response: pageOf(backfillView),
    },
    async (call) => {
      await requireKnownDag(call, call.path.dagId);
      return call.service.callDag(call.path.dagId, "listBackfills", call.query);
    },
  ),
  route(
    {
      id: "getBackfill",
      method: "get",
      path: `${BACKFILLS}/{backfillId}`,
      summary: "Read a backfill's progress",
      allow: READERS,
      response: backfillView,
    },
    async (call) => {
      const { dagId, backfillId } = call.path;
      await requireKnownDag(call, dagId);
      return call.service.callDag(dagId, "getBackfill", { backfillId });
    },
  ),
  steeringRoute("pause", "Pause a backfill"),
  steeringRoute("resume", "Resume a backfill"),
  steeringRoute("cancel", "Cancel a backfill"),
];
