import { Link, Outlet, useParams } from "@tanstack/react-router";
import type { Dag } from "bide/client";
import { CalendarRange, Play } from "lucide-react";
import type { ReactNode } from "react";
import { useDag } from "../../data/queries.ts";
import { useIsOperator } from "../../data/session.ts";
import { withLocalTimes } from "../../format/time.ts";
import { plural } from "../../format/words.ts";
import { DialogButton } from "../../actions/dialog.tsx";
import { Loaded, Notice } from "../../ui/feedback.tsx";
import { PageHead } from "../../ui/layout.tsx";
import { Badge, Glyph } from "../../ui/state.tsx";
import { Relative } from "../../ui/time.tsx";
import { BackfillForm } from "./backfill-form.tsx";
import { DagContext, hasKeys, hasTicks } from "./dag-context.ts";
import { PauseSwitch, scheduleInWords } from "./schedule.tsx";
import { TriggerForm } from "./trigger-form.tsx";

function DagActions({ dag }: { dag: Dag }): ReactNode {
  if (!useIsOperator() || dag.removed) return null;
  return (
    <>
      <span className="inline muted small">
        Active <PauseSwitch dag={dag} />
      </span>
      {hasTicks(dag) && (
        <DialogButton label="Backfill" icon={<CalendarRange />}>
          <BackfillForm dag={dag} />
        </DialogButton>
      )}
      <DialogButton label="Trigger" icon={<Play />} primary>
        <TriggerForm dag={dag} />
      </DialogButton>
    </>
  );
}

export function DagPage(): ReactNode {
  const { dagId } = useParams({ from: "/dags/$dagId" });
  const query = useDag(dagId);
  const dag = query.data;
  const tab = { params: { dagId }, activeOptions: { exact: true, includeSearch: false } };
  return (
    <>
      <PageHead
        title={dagId}
        crumbs={
          <Link to="/" activeOptions={{ exact: true }}>
            DAGs
          </Link>
        }
        badges={
          <>
            {dag?.paused && <Badge state="paused" />}
            {dag?.tags.map((tag) => (
              <Link key={tag} to="/" search={{ tag }} className="tag">
                {tag}
              </Link>
            ))}
          </>
        }
        actions={dag && <DagActions dag={dag} />}
      >
        {dag?.description && <p className="wrap">{dag.description}</p>}
        {dag && (
          <p className="meta">
            <span>{scheduleInWords(dag)}</span>
            {dag.nextTick && (
              <span>
                Next tick <Relative at={dag.nextTick} />
              </span>
            )}
            <span>{plural(dag.taskCount, "task")}</span>
            {dag.activeRuns > 0 && <span>{plural(dag.activeRuns, "active run")}</span>}
          </p>
        )}
      </PageHead>
      <Loaded query={query}>
        {(loaded) => (
          <DagContext value={loaded}>
            {loaded.removed && <Notice>This DAG is no longer in the code. Its history can still be read.</Notice>}
            {loaded.pausedReason && (
              <Notice tone="warn" icon={<Glyph state="paused" />}>
                {withLocalTimes(loaded.pausedReason)}
              </Notice>
            )}
            <nav className="tabs" aria-label="Views of this DAG">
              <Link to="/dags/$dagId" {...tab}>
                Grid
              </Link>
              <Link to="/dags/$dagId/graph" {...tab}>
                Graph
              </Link>
              <Link to="/dags/$dagId/runs" {...tab}>
                Runs
              </Link>
              {hasKeys(loaded) && (
                <Link to="/dags/$dagId/queue" {...tab}>
                  Queue
                </Link>
              )}
              <Link to="/dags/$dagId/durations" {...tab}>
                Durations
              </Link>
              {hasTicks(loaded) && (
                <Link to="/dags/$dagId/backfills" {...tab}>
                  Backfills
                </Link>
              )}
              <Link to="/dags/$dagId/state" {...tab}>
                State
              </Link>
              <Link to="/dags/$dagId/settings" {...tab}>
                Settings
              </Link>
            </nav>
            <Outlet />
          </DagContext>
        )}
      </Loaded>
    </>
  );
}
