import type { DagStatus } from "../../contract/history.ts";
import { lastMinuteMs } from "../../history/marks.ts";
import { countOpenCircuits } from "../../history/queries/circuits.ts";
import { dagStatuses } from "../../history/queries/dags.ts";
import { countUnfinishedRuns, countUnfinishedTasks } from "../../history/queries/runs.ts";
import { type Service, waitAtMost } from "../service.ts";
import { dagsToAsk } from "./sample.ts";

/** Each is one call to a DAG's object, which wakes it. */
const MOST_DAGS_ASKED = 50;
const ASK_LIMIT_MS = 1_000;

type Statuses = Map<string, DagStatus>;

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

/** History's own copy of the lag stops moving just when it matters. It stands in for the objects that are not asked. */
async function askObjects(service: Service, statuses: Statuses, busy: string[]): Promise<Statuses> {
  const latest = new Map(statuses);
  const all = [...new Set([...service.definitions.dags.keys(), ...statuses.keys()])];
  await Promise.all(
    dagsToAsk(all, busy, MOST_DAGS_ASKED).map(async (dagId) => {
      // One object that is down must not take the metrics of all DAGs with it.
      const asked = service.callDag(dagId, "getStatus", null).catch(() => undefined);
      const status = await waitAtMost(service, ASK_LIMIT_MS, asked, () => undefined);
      if (status) latest.set(dagId, status);
    }),
  );
  return latest;
}

export async function metrics(service: Service): Promise<string> {
  const { history } = service;
  const [statuses, runs, tasks, openCircuits, cronMs] = await Promise.all([
    history(dagStatuses),
    history(countUnfinishedRuns),
    history(countUnfinishedTasks),
    history(countOpenCircuits),
    history(lastMinuteMs),
  ]);
  const perDag = (read: (status: DagStatus) => number, from = statuses): Sample[] =>
    [...from].map(([dagId, status]) => ({ dagId, value: read(status) }));
  const perState = (counter: "finishedRuns" | "finishedTasks"): Sample[] =>
    [...statuses].flatMap(([dagId, status]) =>
      Object.entries(status[counter]).map(([state, value]) => ({ dagId, state, value })),
    );
  const activeRuns = runs.map((row) => ({ ...row, value: row.runs }));
  const activeTasks = tasks.map((row) => ({ ...row, value: row.tasks }));
  const paused = perDag((status) => Number(status.paused));
  const queueDelays = perDag((status) => status.queueDelayMs / 1000);
  const latest = await askObjects(
    service,
    statuses,
    runs.map((row) => row.dagId),
  );
  const lags = perDag((status) => status.historyLagMs / 1000, latest);
  const sizes = perDag((status) => status.storageBytes ?? 0, latest);
  const full = perDag((status) => Number(status.storageLevel === "full"), latest);
  const lastCron = [{ value: (cronMs ?? 0) / 1000 }];

  return [
    family("bide_runs_total", "counter", "Runs that have ended.", perState("finishedRuns")),
    family("bide_runs", "gauge", "Runs that are queued or running.", activeRuns),
    family("bide_tasks_total", "counter", "Task instances that have ended.", perState("finishedTasks")),
    family("bide_tasks", "gauge", "Tasks of running runs. A mapped task counts once.", activeTasks),
    family("bide_open_circuits", "gauge", "Circuits that are open or half open.", [{ value: openCircuits }]),
    family("bide_dag_paused", "gauge", "1 while the DAG is paused.", paused),
    family("bide_queue_delay_seconds", "gauge", "How long the latest ticket waited in the queue.", queueDelays),
    family("bide_history_lag_seconds", "gauge", "How far history is behind.", lags),
    family("bide_dag_storage_bytes", "gauge", "What the DAG's object holds, of 10 GB.", sizes),
    family("bide_dag_storage_full", "gauge", "1 while the DAG refuses new runs for want of space.", full),
    family("bide_last_cron_timestamp_seconds", "gauge", "When the cron trigger last fired, or 0.", lastCron),
  ].join("");
}
