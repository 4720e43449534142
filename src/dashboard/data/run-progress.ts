// A run can have 5,000 tasks, so a page reads in full only those that it draws.
import { keepPreviousData, useQuery, type UseQueryResult } from "@tanstack/react-query";
import type { GraphTask, Run, TaskInstance, TaskState } from "bide/client";
import { createContext, useCallback, useContext, useEffect, useMemo, useRef, useState } from "react";
import { limits } from "../../contract/limits.ts";
import type { Progress } from "../../contract/routes/polling.ts";
import { statesOf } from "../format/letters.ts";
import { itemsWaitIn } from "../format/states.ts";
import { api, POLL_MS } from "./api.ts";
import { withItemWait } from "./item-wait.ts";
import { useRunDetail } from "./queries.ts";
import type { QueryState } from "./use-steady-error.ts";

/** A run of no more tasks is read whole, which saves it a request. */
const SMALL_RUN = 40;
/** Each costs a request at every poll. */
const MAPS_EXPLAINED = 5;
/** One request for all that a step of scrolling brings into view. */
const GATHER_MS = 30;

interface DrawnTasks {
  /** Has a task read until the function that it returns is called. */
  follow: (taskId: string) => () => void;
  states: Map<string, TaskState | null | undefined>;
  instances: Map<string, TaskInstance>;
}

export const DrawnTasksContext = createContext<DrawnTasks | null>(null);

/** The state is there at once, and the instance soon after the task comes into view. */
export function useDrawnTask(taskId: string): { state: TaskState; instance: TaskInstance | undefined } {
  const { follow, states, instances } = useContext(DrawnTasksContext)!;
  useEffect(() => follow(taskId), [follow, taskId]);
  return { state: states.get(taskId) ?? "pending", instance: instances.get(taskId) };
}

function useFollowed(): [taskIds: string[], follow: DrawnTasks["follow"]] {
  const followers = useRef(new Set<{ taskId: string }>());
  const timer = useRef<number>(undefined);
  const [taskIds, setTaskIds] = useState<string[]>([]);
  const follow = useCallback((taskId: string) => {
    const follower = { taskId };
    followers.current.add(follower);
    timer.current ??= window.setTimeout(() => {
      timer.current = undefined;
      setTaskIds([...new Set(Array.from(followers.current, (each) => each.taskId))]);
    }, GATHER_MS);
    return () => void followers.current.delete(follower);
  }, []);
  return [taskIds, follow];
}

async function readProgress(run: Run, tasks: number[], blockers: number): Promise<Progress> {
  const progress = await api.getRunProgress(run.dagId, run.runId, { tasks, blockers });
  const maps = progress.blockers.filter(itemsWaitIn).slice(0, MAPS_EXPLAINED);
  const explained = await Promise.all(maps.map((task) => withItemWait(run, task)));
  const explain = (task: TaskInstance): TaskInstance => explained.find(({ taskId }) => taskId === task.taskId) ?? task;
  return { ...progress, items: progress.items.map(explain), blockers: progress.blockers.map(explain) };
}

interface RunProgress {
  progress: QueryState<Progress>;
  graph: UseQueryResult<GraphTask[]>;
  drawn: DrawnTasks;
}

/** `blockers` is how many of them are shown. */
export function useRunProgress(run: Run, blockers: number): RunProgress {
  const { dagId, runId } = run;
  // Scrolling asks another question, and the last answer must outlast a failure of that too.
  const [data, keep] = useState<Progress>();
  const graphId = data?.graphId;
  const graph = useQuery({
    queryKey: ["graph", dagId, runId, graphId],
    queryFn: async () => (await api.getRunGraph(dagId, runId)).items,
    enabled: graphId !== undefined,
    placeholderData: keepPreviousData,
    staleTime: "static",
    refetchInterval: ({ state }) => state.data === undefined && POLL_MS,
  });
  const places = useMemo(() => new Map(graph.data?.map(({ taskId }, place) => [taskId, place])), [graph.data]);
  const [followed, follow] = useFollowed();
  const taskCount = Object.values(run.taskCounts).reduce((sum, count) => sum + count, 0);
  const tasks =
    taskCount <= SMALL_RUN
      ? Array.from({ length: SMALL_RUN }, (_, place) => place)
      : followed.flatMap((taskId) => places.get(taskId) ?? []).slice(0, limits.pageSize);
  const asked = Math.min(Math.max(blockers, MAPS_EXPLAINED), limits.tasksPerDag);
  const progress = useRunDetail(run, ["progress", tasks, asked], () => readProgress(run, tasks, asked));
  if (progress.data && progress.data !== data) keep(progress.data);
  const drawn = useMemo(() => {
    const states = statesOf(data?.taskStates ?? "");
    return {
      follow,
      states: new Map(Array.from(places, ([taskId, place]) => [taskId, states[place]])),
      instances: new Map(data?.items.map((instance) => [instance.taskId, instance])),
    };
  }, [follow, places, data]);
  return { progress: { data, error: progress.error, errorUpdateCount: progress.errorUpdateCount }, graph, drawn };
}
