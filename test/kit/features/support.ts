import { type DagHandle, type DagOptions, dag, type Duration, type TaskContext, type TaskDefaults } from "bide";
import { createTestKit, type TestKit, type TestKitOptions, type TestRun } from "bide/testing";
import { formatDuration, parseDuration } from "../../../src/engine/kernel/time/duration.ts";

export const START = "2027-01-01T00:00:00Z";

/** The kit of the test that is running. */
export let kit: TestKit;

export function start(dags: DagHandle[], options: Omit<TestKitOptions, "dags"> = {}) {
  kit = createTestKit({ dags, now: START, ...options });
  return kit;
}

/** Starts a kit with the DAG "flow", whose only task is "call". */
export function startTask(
  options: TaskDefaults & { run: (context: TaskContext) => unknown },
  dagOptions: DagOptions = {},
  kitOptions: Omit<TestKitOptions, "dags"> = {},
) {
  const flow = dag("flow", dagOptions);
  flow.task("call", options);
  start([flow], kitOptions);
  return flow;
}

/** The time since START, to the second: the engine takes a few milliseconds between some steps. */
export const elapsed = (time: string | Date | null | undefined) =>
  formatDuration(Math.round((+new Date(time ?? NaN) - Date.parse(START)) / 1000) * 1000);

export const advanceTo = (sinceStart: Duration) =>
  kit.advanceTo(new Date(Date.parse(START) + parseDuration(sinceStart)));

export class BusyError extends Error {}

export function down(): never {
  throw new Error("The service is down");
}

export function busy(): never {
  throw new BusyError("cluster full");
}

type Code = (context: TaskContext) => unknown;

/** Code that takes virtual time, and then does `finish`. */
export const takes =
  (duration: Duration, finish: Code = () => "done"): Code =>
  async (context) => {
    await kit.sleep(duration, context.signal);
    return finish(context);
  };

/** A task's code that records its calls. Its `answer` can be swapped at any time. */
export function service(answer: Code = () => "done") {
  const self = {
    answer,
    calls: [] as (TaskContext & { at: Date })[],
    call(this: void, context: TaskContext) {
      self.calls.push({ ...context, at: kit.now });
      return self.answer(context);
    },
    /** Such as "0s 10m 20m". */
    times: () => self.calls.map(({ at }) => elapsed(at)).join(" "),
    runIds: () => self.calls.map(({ runId }) => runId).join(" "),
  };
  return self;
}

export const trigger = (runId?: string, params?: unknown) => kit.trigger("flow", { runId, params });

export async function triggerEach(runIds: string) {
  for (const runId of runIds.split(" ")) await trigger(runId);
}

export const runOf = (runId: string) => kit.run("flow", runId);

export const stateOf = async (run: TestRun) => (await run.get()).state;

export const runStates = async (dagId = "flow") => (await kit.runs(dagId)).map(({ state }) => state).join(" ");

/** How and when a run ends, such as "failed at 4h". */
export async function ending(run: TestRun) {
  const { state, endedAt } = await run.finish({ within: "400d" });
  return `${state} at ${elapsed(endedAt)}`;
}

export const logOf = async (run: TestRun, taskId = "call") =>
  (await run.logs(taskId)).map(({ message }) => message).join("\n");

export const range = (length: number) => Array.from({ length }, (_, index) => index);
