// Reads that more than one view makes.
import { keepPreviousData, useQuery, type UseQueryResult } from "@tanstack/react-query";
import type { Circuit, Dag, DagTask, Grid, Run } from "bide/client";
import type { LetterGrid } from "../../contract/routes/polling.ts";
import { isRunFinished } from "../../contract/states.ts";
import { statesOf } from "../format/letters.ts";
import { api, paced, POLL_MS, SLOW_POLL_MS } from "./api.ts";

/** All but its tasks, of which there can be megabytes. */
export const useDag = (dagId: string, pollMs = POLL_MS): UseQueryResult<Dag> =>
  useQuery({
    queryKey: ["dag", dagId],
    queryFn: () => api.getDag(dagId, { tasks: false }),
    refetchInterval: paced(pollMs),
  });

/** About 500 bytes each. */
const MOST_TASKS_POLLED = 500;

/** They change only with a deploy. Many are read again only when their number changes, or on a return to the tab. */
export const useDagTasks = ({ dagId, taskCount }: Dag): UseQueryResult<DagTask[]> =>
  useQuery({
    queryKey: ["dag tasks", dagId, taskCount],
    queryFn: async () => (await api.getDag(dagId)).tasks,
    staleTime: SLOW_POLL_MS,
    refetchInterval: taskCount <= MOST_TASKS_POLLED && paced(SLOW_POLL_MS),
  });

export const useDagTask = (dagId: string, taskId: string): UseQueryResult<DagTask> =>
  useQuery({
    queryKey: ["dag task", dagId, taskId],
    queryFn: () => api.getDagTask(dagId, taskId),
    refetchInterval: paced(SLOW_POLL_MS),
  });

/** On a page of the grid, or of the chart of durations. */
export const RUNS_SHOWN = 50;

const spellOut = (grid: LetterGrid): Grid => ({
  ...grid,
  items: grid.items.map((run) => ({ ...run, taskStates: statesOf(run.taskStates) })),
});

export const useGrid = (dagId: string, cursor: string | undefined): UseQueryResult<Grid> =>
  useQuery({
    queryKey: ["grid", dagId, cursor],
    queryFn: () => api.getLetterGrid(dagId, { limit: RUNS_SHOWN, cursor }),
    select: spellOut,
    placeholderData: keepPreviousData,
    gcTime: 0,
  });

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
    refetchInterval: paced(finished ? SLOW_POLL_MS : POLL_MS),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
}
