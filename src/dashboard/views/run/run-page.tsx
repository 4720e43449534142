import { useQuery } from "@tanstack/react-query";
import { Link, Outlet, useParams } from "@tanstack/react-router";
import type { GraphTask, Run } from "bide/client";
import { type ReactNode, useMemo } from "react";
import { api, isGone, POLL_MS } from "../../data/api.ts";
import { useRunDetail } from "../../data/queries.ts";
import { DrawnTasksContext, useRunProgress } from "../../data/run-progress.ts";
import { instanceName } from "../../format/words.ts";
import { TaskGraph } from "../../graph/task-graph.tsx";
import { RunTimeline, TimelineLegend } from "../../timeline/run-timeline.tsx";
import { Empty, Loaded } from "../../ui/feedback.tsx";
import { Json } from "../../ui/json.tsx";
import { Card, Facts, PageHead } from "../../ui/layout.tsx";
import { DagLink, RunLink } from "../../ui/links.tsx";
import { Badge, StateCounts } from "../../ui/state.tsx";
import { Elapsed, Relative, Time } from "../../ui/time.tsx";
import { useInstance, useSelectedInstance } from "../task/use-instance.ts";
import { useSteps } from "../task/use-steps.ts";
import { WaitNotice } from "../task/wait-notice.tsx";
import { Blockers, useBlockersShown } from "./blockers.tsx";
import { InstanceNode } from "./instance-node.tsx";
import { RunActions } from "./run-actions.tsx";
import { RunContext } from "./run-context.ts";
import { RunNote } from "./run-note.tsx";
import { Traits } from "./traits.tsx";

function Details({ run }: { run: Run }): ReactNode {
  const { start, end } = run.dataInterval;
  return (
    <Card title="Details">
      <div className="card-body stack">
        <Facts
          facts={{
            Created: <Time at={run.createdAt} />,
            Started: run.startedAt && <Time at={run.startedAt} />,
            Ended: run.endedAt && <Time at={run.endedAt} />,
            "Interval start": start !== end && <Time at={start} />,
            "Interval end": start !== end && <Time at={end} />,
            "Not before": run.runAt && <Time at={run.runAt} />,
            Key: run.key,
            Priority: run.priority !== 0 && run.priority,
            Backfill: run.backfillId,
          }}
        />
        {Object.keys(run.params ?? {}).length > 0 && (
          <div className="stack tight">
            <h3>Params</h3>
            <Json value={run.params} />
          </div>
        )}
      </div>
    </Card>
  );
}

function Origin({ run: { calledBy, createdAt, triggeredBy, trigger } }: { run: Run }): ReactNode {
  const when = <Relative at={createdAt} />;
  if (!calledBy)
    return (
      <span>
        Triggered {when} by {triggeredBy ?? trigger}
      </span>
    );
  return (
    <span className="wrap">
      Called {when} by{" "}
      <RunLink to={calledBy} className="link" title={calledBy.runId}>
        {calledBy.dagId} / {instanceName(calledBy)}
      </RunLink>
      , in its step "{calledBy.step}"
    </span>
  );
}

function Timeline({ run, tasks, selected }: { run: Run; tasks: GraphTask[]; selected: string | undefined }): ReactNode {
  const query = useRunDetail(run, ["timeline"], () => api.getRunTimeline(run.dagId, run.runId));
  const instance = useInstance(run, useSelectedInstance()).data;
  const withSteps = instance?.hasSteps && instance.taskId === selected ? instance : undefined;
  const page = useSteps(run, withSteps).data;
  const steps =
    withSteps && page?.of && instanceName(page.of) === instanceName(withSteps) ? { ...page, of: withSteps } : undefined;
  if (run.startedAt === null) return <Empty title="This run has not started" />;
  return (
    <Loaded query={query}>
      {(history) => (
        <>
          <RunTimeline run={run} tasks={tasks} selected={selected} history={history} steps={steps} />
          {steps && (steps.of.mapIndex >= 0 || (steps.nextCursor ?? steps.cursor)) && (
            <p className="card-foot muted small">
              The steps are those that the panel of {instanceName(steps.of)} shows.
            </p>
          )}
          {history.truncated && (
            <p className="card-foot muted small">
              This run has more tries and reschedules than one timeline shows. Select a task to see all of its own.
            </p>
          )}
        </>
      )}
    </Loaded>
  );
}

function RunBody({ run }: { run: Run }): ReactNode {
  const selected = useParams({ strict: false }).taskId;
  const { progress, graph, drawn } = useRunProgress(run, useBlockersShown());
  const setups = useMemo(
    () => new Map(graph.data?.map(({ taskId, teardownOf }) => [taskId, teardownOf])),
    [graph.data],
  );
  const renderTask = (taskId: string): ReactNode => (
    <InstanceNode run={run} taskId={taskId} selected={taskId === selected} teardownOf={setups.get(taskId)} />
  );
  return (
    <div className="run-body">
      <div className="stack">
        <DrawnTasksContext value={drawn}>
          <RunNote run={run} tasks={graph.data ?? []} />
          {run.waitingOn ? (
            <WaitNotice wait={run.waitingOn} />
          ) : (
            selected === undefined && progress.data && <Blockers run={run} progress={progress.data} />
          )}
          <Card title="Graph" aside={<StateCounts counts={run.taskCounts} />}>
            <Loaded query={progress}>
              {() => (
                <Loaded query={graph}>
                  {(tasks) => <TaskGraph tasks={tasks} selected={selected} renderTask={renderTask} />}
                </Loaded>
              )}
            </Loaded>
          </Card>
          <Card title="Timeline" aside={<TimelineLegend />}>
            <Timeline run={run} tasks={graph.data ?? []} selected={selected} />
          </Card>
        </DrawnTasksContext>
        <Details run={run} />
      </div>
      <RunContext value={run}>
        <Outlet />
      </RunContext>
    </div>
  );
}

export function RunPage(): ReactNode {
  const { dagId, runId } = useParams({ from: "/dags/$dagId/runs/$runId" });
  const { data, error, errorUpdateCount } = useQuery({
    queryKey: ["run", dagId, runId],
    queryFn: () => api.getRun(dagId, runId),
    // However large its params: the rest of the page goes by its state.
    refetchInterval: POLL_MS,
  });
  // What was loaded stays up through an outage, but not once the run is known to be deleted.
  const run = isGone(error) ? undefined : data;
  return (
    <>
      <PageHead
        title={runId}
        tabTitle={`${runId} · ${dagId}`}
        crumbs={
          <>
            <Link to="/" activeOptions={{ exact: true }}>
              DAGs
            </Link>
            <DagLink dagId={dagId} />
          </>
        }
        badges={
          <>
            <span className="inline" role="status">
              {run && <Badge state={run.state} />}
              {run?.late && <Badge state="late" />}
            </span>
            {run && <Traits run={run} />}
          </>
        }
        actions={run && <RunActions run={run} />}
      >
        {run && (
          <p className="meta">
            <span>
              Logical date <Time at={run.logicalDate} />
            </span>
            <Origin run={run} />
            {run.startedAt && (
              <span>
                {run.endedAt ? "Took" : "Running for"} <Elapsed of={run} />
              </span>
            )}
          </p>
        )}
      </PageHead>
      <Loaded query={{ data: run, error, errorUpdateCount }}>{(loaded) => <RunBody run={loaded} />}</Loaded>
    </>
  );
}
