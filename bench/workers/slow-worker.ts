import { AsyncLocalStorage } from "node:async_hooks";
import { dag } from "bide";
import { z } from "zod";
import type { Deployable } from "../meter/scheduler.ts";
import { shapes } from "../peers/shapes.ts";
import { deploy } from "./deploy.ts";
import { layered } from "./layered.ts";

const invocation = new AsyncLocalStorage<{ inFlight: number }>();

/** Gives the number of tasks that were in flight in its invocation when it began, itself included. */
async function waitOneSecond(): Promise<number> {
  const current = invocation.getStore();
  if (!current) throw new Error("This task ran in neither a queue batch nor a runner's alarm.");
  const inFlight = ++current.inFlight;
  await scheduler.wait(1_000);
  current.inFlight--;
  return inFlight;
}

const sleeper = dag("sleeper", { params: z.object({ ms: z.int() }) });
sleeper.task("sleep", { run: ({ params, signal }) => scheduler.wait(params.ms, { signal }) });

const deployed = deploy({
  dags: [sleeper, layered("other", shapes.many), layered("parallel", [200], {}, waitOneSecond)],
});

export const { DagObject, TaskObject } = deployed;

export class RunnerObject extends (deployed.RunnerObject as new () => { alarm(): Promise<void> }) {
  override alarm(): Promise<void> {
    return invocation.run({ inFlight: 0 }, () => super.alarm());
  }
}

export default {
  ...deployed,
  queue: (...parameters) => invocation.run({ inFlight: 0 }, () => deployed.queue(...parameters)),
} satisfies Deployable;
