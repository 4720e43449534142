// Reads that more than one view makes.
import { keepPreviousData, useQuery, type UseQueryResult } from "@tanstack/react-query";
import type { Circuit, Dag, DagTask, Grid, Run, TaskInstance } from "bide/client";
import { isRunFinished } from "../../contract/states.ts";
import { allPages } from "./all-pages.ts";
import { api, POLL_MS, SLOW_POLL_MS } from "./api.ts";

/** Keeps the polls of a large answer to about 20 KB a second. */
const pollMsFor = (bytes: number): number => Math.max(POLL_MS, bytes / 20);
const TASK_BYTES = 700;
const CELL_BYTES = 10;

/** All but its tasks, of which there can be megabytes. */
export const useDag = (dagId: string, pollMs = POLL_MS): UseQueryResult<Dag> =>
  useQuery({ queryKey: ["dag", dagId], queryFn: () => api.getDag(dagId, { tasks: false }), refetchInterval: pollMs });

/** They change only with a deploy. */
export const useDagTasks = (dagId: string): UseQueryResult<DagTask[]> =>
  useQuery({
    queryKey: ["dag tasks", dagId],
    queryFn: async () => (await api.getDag(dagId)).tasks,
    staleTime: SLOW_POLL_MS,
    refetchInterval: ({ state }) => Math.max(SLOW_POLL_MS, pollMsFor((state.data?.length ?? 0) * TASK_BYTES)),
  });

const GRID_RUNS = 50;

/** A large grid is read seldom, but at once when a recent run begins or ends. */
export const useGrid = ({ dagId, recentRuns }: Dag, cursor: string | undefined): UseQueryResult<Grid> =>
  useQuery({
    queryKey: ["grid", dagId, cursor, recentRuns],
    queryFn: () => api.getGrid(dagId, { limit: GRID_RUNS, cursor }),
    placeholderData: keepPreviousData,
    gcTime: 0,
    refetchInterval: ({ state: { data } }) =>
      pollMsFor(data ? data.taskIds.length * (data.items.length + 1) * CELL_BYTES : 0),
  });

/** One entry for each task of a run, with no outputs. */
export const readTasks = async ({ dagId, runId }: Run): Promise<TaskInstance[]> =>
  (await allPages((cursor) => api.listTaskInstances(dagId, runId, { fold: true, outputs: false, cursor }))).items;

export interface CircuitAddress {
  dagId: string;
  taskId: string;
  key: string | undefined;
}

export const circuitAddress = ({ dagId, taskId, key }: Circuit): CircuitAddress => ({
  dagId: dagId ?? "",
  taskId: taskId ?? "",
  key: key ?? undefined,
});

export const useCircuit = ({ dagId, taskId, key }: CircuitAddress, enabled = true): UseQueryResult<Circuit> =>
  useQuery({
    queryKey: ["circuit", dagId, taskId, key],
    queryFn: () => api.getCircuit(dagId, taskId, { key }),
    enabled,
  });

/** Some detail of a run. That of a finished run is read again when the run changes, and otherwise seldom. */
export function useRunDetail<Data>(run: Run, name: unknown[], read: () => Promise<Data>): UseQueryResult<Data> {
  const finished = isRunFinished(run.state);
  return useQuery({
    queryKey: ["run", run.dagId, run.runId, ...name, finished && [run.endedAt, run.taskCounts]],
    queryFn: read,
    refetchInterval: finished ? SLOW_POLL_MS : POLL_MS,
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
}
