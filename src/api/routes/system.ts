import { listAudit } from "../../history/queries/audit.ts";
import { diagnose } from "../diagnostics.ts";
import { syncDag } from "../known-dags.ts";
import { PROMETHEUS_TEXT, renderMetrics } from "../metrics.ts";
import { readOverview } from "../overview.ts";
import { OPERATORS, READERS, route } from "../route.ts";
import { pageOf } from "../schemas/common.ts";
import { auditQuery, auditView, diagnosticsView, healthView, overviewView } from "../schemas/system.ts";

export const systemRoutes = [
  route(
    {
      id: "health",
      method: "get",
      path: "/healthz",
      summary: "Check that the Worker answers",
      allow: "anyone",
      response: healthView,
      standsAlone: true,
    },
    () => ({ status: "ok" as const }),
  ),
  route(
    {
      id: "overview",
      method: "get",
      path: "/api/v1/overview",
      summary: "Read what needs attention",
      allow: READERS,
      response: overviewView,
    },
    readOverview,
  ),
  route(
    {
      id: "listAudit",
      method: "get",
      path: "/api/v1/audit",
      summary: "List who changed what, latest first",
      allow: READERS,
      query: auditQuery,
      response: pageOf(auditView),
    },
    async (call) => {
      if (call.query.dagId !== undefined) await syncDag(call, call.query.dagId);
      return call.history(listAudit, call.query);
    },
  ),
  route(
    {
      id: "metrics",
      method: "get",
      path: "/api/v1/metrics",
      summary: "Read the metrics, for Prometheus",
      allow: READERS,
      produces: PROMETHEUS_TEXT,
    },
    renderMetrics,
  ),
  route(
    {
      id: "diagnostics",
      method: "get",
      path: "/api/v1/diagnostics",
      summary: "Check the deployment, with a mend for each fault",
      allow: OPERATORS,
      response: diagnosticsView,
      standsAlone: true,
    },
    diagnose,
  ),
];
