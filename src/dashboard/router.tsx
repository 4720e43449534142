import { createRootRoute, createRoute, createRouter, stringifySearchWith } from "@tanstack/react-router";
import { mountPath } from "./data/api.ts";
import type { Search } from "./data/use-search-value.ts";
import { NotFound, Shell } from "./shell/shell.tsx";
import { Failure } from "./ui/feedback.tsx";
import { BackfillsTab } from "./views/dag/backfills-tab.tsx";
import { DagPage } from "./views/dag/dag-page.tsx";
import { DurationsTab } from "./views/dag/durations-tab.tsx";
import { GraphTab } from "./views/dag/graph-tab.tsx";
import { GridTab } from "./views/dag/grid-tab.tsx";
import { QueueTab } from "./views/dag/queue-tab.tsx";
import { SettingsTab } from "./views/dag/settings-tab.tsx";
import { StateTab } from "./views/dag/state-tab.tsx";
import { CircuitPage, CircuitsPage } from "./views/guards/circuit-pages.tsx";
import { PoolsPage } from "./views/guards/pools-page.tsx";
import { HomePage } from "./views/home/home-page.tsx";
import { AuditPage } from "./views/lists/audit-page.tsx";
import { RunsPage, RunsTab } from "./views/lists/runs.tsx";
import { ReferencePage } from "./views/reference/reference-page.tsx";
import { RunPage } from "./views/run/run-page.tsx";
import { TaskPanel } from "./views/task/task-panel.tsx";

const root = createRootRoute({
  component: Shell,
  notFoundComponent: NotFound,
  validateSearch: (search): Search => search,
});
const top = { getParentRoute: () => root };

const dag = createRoute({ ...top, path: "dags/$dagId", component: DagPage, remountDeps: ({ params }) => params.dagId });
const inDag = { getParentRoute: () => dag };

const run = createRoute({
  ...top,
  path: "dags/$dagId/runs/$runId",
  component: RunPage,
  remountDeps: ({ params }) => [params.dagId, params.runId],
});

const routeTree = root.addChildren([
  createRoute({ ...top, path: "/", component: HomePage }),
  createRoute({ ...top, path: "runs", component: RunsPage }),
  createRoute({ ...top, path: "circuits", component: CircuitsPage }),
  createRoute({ ...top, path: "circuits/$dagId/$taskId", component: CircuitPage }),
  createRoute({ ...top, path: "pools", component: PoolsPage }),
  createRoute({ ...top, path: "audit", component: AuditPage }),
  createRoute({ ...top, path: "reference", component: ReferencePage }),
  dag.addChildren([
    createRoute({ ...inDag, path: "/", component: GridTab }),
    createRoute({ ...inDag, path: "graph", component: GraphTab }),
    createRoute({ ...inDag, path: "durations", component: DurationsTab }),
    createRoute({ ...inDag, path: "runs", component: RunsTab }),
    createRoute({ ...inDag, path: "backfills", component: BackfillsTab }),
    createRoute({ ...inDag, path: "queue", component: QueueTab }),
    createRoute({ ...inDag, path: "state", component: StateTab }),
    createRoute({ ...inDag, path: "settings", component: SettingsTab }),
  ]),
  run.addChildren([createRoute({ getParentRoute: () => run, path: "tasks/$taskId", component: TaskPanel })]),
]);

export const router = createRouter({
  routeTree,
  basepath: mountPath,
  pathParamsAllowedCharacters: [":"],
  // Every value is text. By default the router would read a search for "2027" as a number.
  parseSearch: (query) => Object.fromEntries(new URLSearchParams(query)),
  stringifySearch: stringifySearchWith(String),
  defaultErrorComponent: ({ error }) => <Failure error={error as Error}>This view could not be drawn.</Failure>,
});

declare module "@tanstack/react-router" {
  interface Register {
    router: typeof router;
  }
}
