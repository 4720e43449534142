import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Link, Outlet, useParams } from "@tanstack/react-router";
import type { Run, TaskInstance } from "bide/client";
import { type ReactNode, useMemo } from "react";
import { api, isGone, SLOW_POLL_MS } from "../../data/api.ts";
import { readTasks, useRunDetail } from "../../data/queries.ts";
import { itemsWaitIn } from "../../format/states.ts";
import { withLocalTimes } from "../../format/time.ts";
import { TaskGraph } from "../../graph/task-graph.tsx";
import { RunTimeline, TimelineLegend } from "../../timeline/run-timeline.tsx";
import { Empty, Loaded, Notice } from "../../ui/feedback.tsx";
import { Json } from "../../ui/json.tsx";
import { Card, Facts, PageHead } from "../../ui/layout.tsx";
import { DagLink } from "../../ui/links.tsx";
import { Badge, StateCounts } from "../../ui/state.tsx";
import { Elapsed, Relative, Time } from "../../ui/time.tsx";
import { withItemWait } from "../task/item-wait.ts";
import { WaitNotice } from "../task/wait-notice.tsx";
import { Blockers } from "./blockers.tsx";
import { InstanceNode } from "./instance-node.tsx";
import { RunActions } from "./run-actions.tsx";
import { RunContext } from "./run-context.ts";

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
            "Ordering key": run.key,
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

/** Each costs a request at every poll. */
const MAPS_EXPLAINED = 5;

async function explainMaps(run: Run, tasks: TaskInstance[]): Promise<TaskInstance[]> {
  const maps = tasks.filter(itemsWaitIn).slice(0, MAPS_EXPLAINED);
  const explained = await Promise.all(maps.map((task) => withItemWait(run, task)));
  return tasks.map((task) => explained.find(({ taskId }) => taskId === task.taskId) ?? task);
}

function RunBody({ run }: { run: Run }): ReactNode {
  const { dagId, runId } = run;
  const selected = useParams({ strict: false }).taskId;
  // A run's graph is settled when it starts.
  const graph = useQuery({
    queryKey: ["graph", dagId, runId, run.startedAt],
    queryFn: async () => (await api.getRunGraph(dagId, runId)).items,
    placeholderData: keepPreviousData,
    refetchInterval: SLOW_POLL_MS,
  });
  const progress = useRunDetail(run, ["progress"], async () => {
    const [instances, history] = await Promise.all([
      readTasks(run).then((tasks) => explainMaps(run, tasks)),
      api.getRunTimeline(dagId, runId),
    ]);
    return { instances, history, stale: history.stale };
  });
  const instances = progress.data?.instances;
  const instancesById = useMemo(() => new Map(instances?.map((instance) => [instance.taskId, instance])), [instances]);
  const tasksById = useMemo(() => new Map(graph.data?.map((task) => [task.taskId, task])), [graph.data]);
  const renderTask = (taskId: string): ReactNode => (
    <InstanceNode run={run} taskId={taskId} instance={instancesById.get(taskId)} selected={taskId === selected} />
  );
  return (
    <div className="run-body">
      <div className="stack">
        {run.note && <Notice>{withLocalTimes(run.note)}</Notice>}
        {run.waitingOn ? (
          <WaitNotice wait={run.waitingOn} />
        ) : (
          selected === undefined && <Blockers run={run} instances={instances ?? []} />
        )}
        <Card title="Graph" aside={<StateCounts counts={run.taskCounts} />}>
          <Loaded query={graph}>
            {(tasks) => <TaskGraph tasks={tasks} selected={selected} renderTask={renderTask} />}
          </Loaded>
        </Card>
        <Card title="Timeline" aside={<TimelineLegend />}>
          <Loaded query={progress}>
            {(loaded) =>
              run.startedAt === null ? (
                <Empty title="This run has not started" />
              ) : (
                <>
                  <RunTimeline
                    run={run}
                    tasks={tasksById}
                    selected={selected}
                    instances={loaded.instances}
                    history={loaded.history}
                  />
                  {loaded.history.truncated && (
                    <p className="card-foot muted small">
                      This run has more tries and reschedules than one timeline shows. Select a task to see all of its
                      own.
                    </p>
                  )}
                </>
              )
            }
          </Loaded>
        </Card>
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
          <span className="inline" role="status">
            {run && <Badge state={run.state} />}
            {run?.late && <Badge state="late" />}
          </span>
        }
        actions={run && <RunActions run={run} />}
      >
        {run && (
          <p className="meta">
            <span>
              Logical date <Time at={run.logicalDate} />
            </span>
            <span>
              Triggered <Relative at={run.createdAt} /> by {run.triggeredBy ?? run.trigger}
            </span>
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
