import { dag } from "bide";
import { fleet } from "./dags.ts";
import { deploy, settings } from "./deploy.ts";

const ticking = dag("ticking", { schedule: { every: "2s" } });
ticking.task("lateness", { run: ({ logicalDate }) => Date.now() - logicalDate.getTime() });

const deployed = deploy({ dags: [...fleet(), ...(settings.ticking ? [ticking] : [])] });

export const { DagObject, TaskObject, RunnerObject } = deployed;
export default deployed;
