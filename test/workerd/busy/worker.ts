import { createScheduler, dag } from "bide";

/** The tests share this module with the Worker. */
export const task = { started: false, mayEnd: false };

const slow = dag("slow");
slow.task("hold", {
  async run() {
    task.started = true;
    while (!task.mayEnd) await new Promise((resolve) => setTimeout(resolve, 50));
  },
});

// Locally a queue has one consumer, and with no runners the task must hold it.
const scheduler = createScheduler({ dags: [slow], maxRunners: 0 });
export const { DagObject, TaskObject, RunnerObject } = scheduler;
export default scheduler;
