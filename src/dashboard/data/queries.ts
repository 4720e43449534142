// Reads that more than one view makes.
import { keepPreviousData, useQuery, type UseQueryResult } from "@tanstack/react-query";
import type { Circuit, Dag, Grid, Run } from "bide/client";
import { isRunFinished } from "../../contract/states.ts";
import { api, POLL_MS, SLOW_POLL_MS } from "./api.ts";

export const useDag = (dagId: string, pollMs = POLL_MS): UseQueryResult<Dag> =>
  useQuery({ queryKey: ["dag", dagId], queryFn: () => api.getDag(dagId), refetchInterval: pollMs });

const GRID_RUNS = 50;

export const useGrid = (dagId: string, cursor: string | undefined): UseQueryResult<Grid> =>
  useQuery({
    queryKey: ["grid", dagId, cursor],
    queryFn: () => api.getGrid(dagId, { limit: GRID_RUNS, cursor }),
    placeholderData: keepPreviousData,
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

export const useCircuit = ({ dagId, taskId, key }: CircuitAddress): UseQueryResult<Circuit> =>
  useQuery({ queryKey: ["circuit", dagId, taskId, key], queryFn: () => api.getCircuit(dagId, taskId, { key }) });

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
