import { createScheduler, dag } from "bide";

/** The tests share this module with the Worker. */
export const faults = { loseNextMessage: false, dropAlarms: false, alarmsDropped: 0 };

const once = dag("once");
once.task("only", { run: () => "done" });

const napping = dag("napping");
napping.sleep("nap", { duration: "300ms" });

// With runners, a lost message would be covered before the queue is tried again.
export const scheduler = createScheduler({ dags: [once, napping], maxRunners: 0 });
export const { TaskObject, RunnerObject } = scheduler;

export class DagObject extends scheduler.DagObject {
  /** Returning without the work leaves what giving up on a failing handler does: no alarm, and an object that expects one. */
  override async alarm() {
    if (faults.dropAlarms) faults.alarmsDropped++;
    else await super.alarm?.();
  }
}

export default {
  async queue(batch: MessageBatch, env: object) {
    if (faults.loseNextMessage) faults.loseNextMessage = false;
    else await scheduler.queue(batch, env);
  },
};
