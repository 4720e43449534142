import { dag } from "bide";
import { z } from "zod";
import { NotYet } from "./dags.ts";
import { deploy } from "./deploy.ts";

const parked = dag("parked", { params: z.object({ dueMs: z.int() }) });
parked.task("call", {
  retryPolicy: ({ params }) => ({
    action: "reschedule",
    delay: `${Math.max(1, params.dueMs - Date.now())}ms`,
    maxReschedules: 1,
  }),
  run({ rescheduleCount }) {
    if (rescheduleCount === 0) throw new NotYet("Busy");
  },
});

const deployed = deploy({ dags: [parked] });

export const { DagObject, TaskObject, RunnerObject } = deployed;
export default deployed;
