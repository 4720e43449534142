import { createScheduler, dag, type TaskContext } from "bide";
import { z } from "zod";
import { limits } from "../../../../src/contract/limits.ts";
import { count, metered } from "./meter.ts";
import { act, BusyError, callOutside, settings } from "./outside.ts";

const range = (length: number) => Array.from({ length }, (_, at) => at);
const counted = ({ env }: Pick<TaskContext, "env">) => count(env, "tasks");

const widest = dag("widest");
for (const at of range(limits.tasksPerDag)) widest.task(String(at).padStart(limits.nameLength, "t"), { run: counted });

const waiting = dag("waiting");
for (const at of range(200)) {
  waiting.task(`wait-${at}`, {
    async run(context) {
      count(context.env, "tasksInFlight");
      await callOutside(context);
      count(context.env, "tasksInFlight", -1);
    },
  });
}

const guarded = dag("guarded");
guarded.task("item", {
  each: guarded.task("list", { run: () => range(600) }),
  circuitBreaker: { maxFailures: 3 },
  pool: "api",
  retryPolicy: { on: BusyError, action: "reschedule", delay: "10ms", maxReschedules: 1 },
  run({ log, rescheduleCount }) {
    log("é".repeat(2_000));
    return act(rescheduleCount === 0 ? "busy" : "succeed");
  },
});

const bouncing = dag("bouncing");
bouncing.task("bounce", {
  circuitBreaker: { maxFailures: 3 },
  retryPolicy: { on: BusyError, action: "reschedule", delay: "1ms", maxReschedules: 40 },
  run: ({ rescheduleCount }) => act(rescheduleCount < 40 ? "busy" : "succeed"),
});

// One character past Latin-1 doubles the size of the whole text in storage and in a call.
const heavy = dag("heavy", { params: z.object({ text: z.string() }) });
const sources = range(7).map((at) => heavy.task(`source-${at}`, { run: ({ params }) => params.text }));
for (const at of range(8)) {
  heavy.task(`sink-${at}`, {
    after: sources,
    run({ inputs, params, log }) {
      log("€".repeat(limits.logBytesPerTry));
      return Object.values(inputs).filter((input) => input === params.text).length;
    },
  });
}

const single = dag("single");
single.task("only", { run: counted });

const { tick } = settings<{ tick?: string }>();
const due = range(tick ? 1_000 : 0).map((at) => {
  const each = dag(`due-${at}`, { schedule: "* * * * *", startDate: tick, endDate: tick });
  each.task("only", { run: counted });
  return each;
});

const dags = tick ? due : [widest, waiting, guarded, bouncing, heavy, single];
const worker = metered(createScheduler({ dags, pools: { api: { slots: 50 } } }));
export const { DagObject, TaskObject, RunnerObject } = worker;
export default worker.handlers;
