import { dag, type TaskContext } from "bide";
import { limits } from "../../src/contract/limits.ts";
import { grid, mapped } from "./dags.ts";
import { deploy } from "./deploy.ts";

/** Runs until its run is cancelled, so that the run stays in memory at its largest. */
const hold = ({ signal }: TaskContext): Promise<void> => scheduler.wait(240_000, { signal });

const queued = dag("queued", { maxActiveRuns: 1 });
queued.waitForEvent("last", { timeout: "1d" });

const deployed = deploy({ dags: [queued, grid("tasks", limits.tasksPerDag, hold), mapped("items", hold)] });

export const { DagObject, TaskObject, RunnerObject } = deployed;
export default deployed;
