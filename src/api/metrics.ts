import type { DagStatus } from "../contract/history.ts";
import { lastMinuteMs } from "../history/marks.ts";
import { countOpenCircuits } from "../history/queries/circuits.ts";
import { dagStatuses } from "../history/queries/dags.ts";
import { countUnfinishedRuns, countUnfinishedTasks } from "../history/queries/runs.ts";
import type { Scope } from "./route.ts";

export const PROMETHEUS_TEXT = "text/plain; version=0.0.4; charset=utf-8";

interface Sample {
  dagId?: string;
  state?: string;
  value: number;
}

function family(name: string, type: "counter" | "gauge", help: string, samples: Sample[]): string {
  const lines = samples.map(({ dagId, state, value }) => {
    // DAG ids and states hold nothing that would need escaping.
    const labels = [dagId && `dag="${dagId}"`, state && `state="${state}"`].filter(Boolean).join(",");
    return `${name}${labels && `{${labels}}`} ${value}\n`;
  });
  return `# HELP ${name} ${help}\n# TYPE ${name} ${type}\n${lines.join("")}`;
}

/** All from history, so a scrape wakes no object. */
export async function renderMetrics({ history }: Scope): Promise<string> {
  const [statuses, runs, tasks, openCircuits, cronMs] = await Promise.all([
    history(dagStatuses),
    history(countUnfinishedRuns),
    history(countUnfinishedTasks),
    history(countOpenCircuits),
    history(lastMinuteMs),
  ]);
  const perDag = (read: (status: DagStatus) => number): Sample[] =>
    [...statuses].map(([dagId, status]) => ({ dagId, value: read(status) }));
  const perState = (counter: "finishedRuns" | "finishedTasks"): Sample[] =>
    [...statuses].flatMap(([dagId, status]) =>
      Object.entries(status[counter]).map(([state, value]) => ({ dagId, state, value })),
    );
  const activeRuns = runs.map((row) => ({ ...row, value: row.runs }));
  const activeTasks = tasks.map((row) => ({ ...row, value: row.tasks }));
  const paused = perDag((status) => Number(status.paused));
  const queueDelays = perDag((status) => status.queueDelayMs / 1000);
  const historyLags = perDag((status) => status.historyLagMs / 1000);
  const lastCron = [{ value: (cronMs ?? 0) / 1000 }];

  return [
    family("bide_runs_total", "counter", "Runs that have ended.", perState("finishedRuns")),
    family("bide_runs", "gauge", "Runs that are queued or running.", activeRuns),
    family("bide_tasks_total", "counter", "Task instances that have ended.", perState("finishedTasks")),
    family("bide_tasks", "gauge", "Tasks of running runs. A mapped task counts once.", activeTasks),
    family("bide_open_circuits", "gauge", "Circuits that are open or half open.", [{ value: openCircuits }]),
    family("bide_dag_paused", "gauge", "1 while the DAG is paused.", paused),
    family("bide_queue_delay_seconds", "gauge", "How long the latest ticket waited in the queue.", queueDelays),
    family("bide_history_lag_seconds", "gauge", "How far history was behind at its latest write.", historyLags),
    family("bide_last_cron_timestamp_seconds", "gauge", "When the cron trigger last fired, or 0.", lastCron),
  ].join("");
}
