// The test kit's methods, done through the HTTP API.
import { type Client, createClient } from "bide/client";
import type { DagRef } from "bide/testing";
import type { RunningWorker } from "../../support/server.ts";
import type { Run, Scheduler } from "../scenario.ts";

const idOf = (dag: DagRef) => (typeof dag === "string" ? dag : dag.id);

/** On a busy machine, history can miss the time that a list gives it. */
async function itemsOf<Item>(list: () => Promise<{ items: Item[]; stale?: true }>): Promise<Item[]> {
  const { items, stale } = await list();
  return stale ? itemsOf(list) : items;
}
const oldestFirst = async <Item>(list: () => Promise<{ items: Item[] }>) => (await itemsOf(list)).toReversed();
const ALL = { limit: 1_000 };

async function postWithoutToken<Reply>(url: string, body: string) {
  const response = await fetch(url, { method: "POST", body, headers: { "content-type": "application/json" } });
  if (!response.ok) throw new Error(((await response.json()) as { detail: string }).detail);
  return (await response.json()) as Reply;
}

function runOverHttp(api: () => Client, dagId: string, runId: string): Run {
  const split = ({ changed, ...run }: Awaited<ReturnType<Client["cancelRun"]>>) => ({ run, changed });
  return {
    dagId,
    runId,
    get: () => api().getRun(dagId, runId),
    finish: () => api().getRun(dagId, runId, { wait: "1m" }),
    async states() {
      const tasks = await itemsOf(() => api().listTaskInstances(dagId, runId, { fold: true }));
      return Object.fromEntries(tasks.map(({ taskId, state }) => [taskId, state]));
    },
    tasks: () => itemsOf(() => api().listTaskInstances(dagId, runId)),
    task: (taskId, mapIndex) => api().getTaskInstance(dagId, runId, taskId, { mapIndex }),
    tries: (taskId, mapIndex) => itemsOf(() => api().listTries(dagId, runId, taskId, { mapIndex })),
    reschedules: (taskId, mapIndex) => itemsOf(() => api().listReschedules(dagId, runId, taskId, { mapIndex })),
    logs: (taskId, mapIndex) => itemsOf(() => api().listLogs(dagId, runId, taskId, { mapIndex })),
    sendEvent: (taskId, value) => api().sendEvent(dagId, runId, taskId, value),
    cancel: () => api().cancelRun(dagId, runId).then(split),
    clear: (options) => api().clearRun(dagId, runId, options).then(split),
    mark: (taskId, state, mapIndex) => api().markTask(dagId, runId, taskId, { state, mapIndex }).then(split),
    delete: () => api().deleteRun(dagId, runId),
  };
}

export function overHttp(worker: () => RunningWorker): Scheduler {
  const api = () => createClient({ baseUrl: worker().url, token: worker().token });
  const run = (dag: DagRef, runId: string) => runOverHttp(api, idOf(dag), runId);
  async function setPaused(dag: DagRef, paused: boolean) {
    await api().setPaused(idOf(dag), paused);
  }
  return {
    get now() {
      return new Date();
    },
    run,
    async trigger(dag, { logicalDate, ...options } = {}) {
      const request = { ...options, logicalDate: logicalDate && new Date(logicalDate).toISOString() };
      return run(dag, (await api().trigger(idOf(dag), request)).runId);
    },
    async webhook(dag, { body }) {
      const { runId } = await postWithoutToken<{ runId: string | null }>(`${worker().url}/hooks/${idOf(dag)}`, body);
      return runId === null ? null : run(dag, runId);
    },
    postEvent: (url, value) => postWithoutToken(url, JSON.stringify(value)),
    runs: (dag) => oldestFirst(() => api().listRuns({ dagId: idOf(dag), ...ALL })),
    status: (dag) => api().getDag(idOf(dag)),
    pause: (dag) => setPaused(dag, true),
    unpause: (dag) => setPaused(dag, false),
    skippedTicks: (dag) => oldestFirst(() => api().listSkippedTicks(idOf(dag), ALL)),
    backfill: (dag, options) => api().startBackfill(idOf(dag), options),
    backfills: (dag) => itemsOf(() => api().listBackfills(idOf(dag))),
    steerBackfill: (dag, backfillId, action) => api().steerBackfill(idOf(dag), backfillId, action),
    circuit: (dag, taskId, key) => ({
      get: () => api().getCircuit(idOf(dag), taskId, { key }),
      open: (options) => api().openCircuit(idOf(dag), taskId, { ...options, key }),
      reset: () => api().resetCircuit(idOf(dag), taskId, { key }),
      replay: () => api().replayCircuit(idOf(dag), taskId, { key }),
      history: () => oldestFirst(() => api().listCircuitHistory(idOf(dag), taskId, { key })),
    }),
    pool: (name) => ({ get: () => api().getPool(name), resize: (slots) => api().resizePool(name, slots) }),
  };
}
