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

/** Both give the time at which they began. `known` is always slow, so one run of it is enough to know that. */
const quick = layered("quick", [1], {}, () => Date.now());
const known = layered("known", [1], {}, async () => {
  const startedAt = Date.now();
  await scheduler.wait(2_000);
  return startedAt;
});

// Locally all invocations share one isolate, so this counts over all of them.
let cappedInFlight = 0;
const capped = dag("capped");
const calls = capped.task("calls", {
  each: capped.task("list", { run: () => Array.from({ length: 400 }, (_, index) => index) }),
  concurrency: 20,
  async run() {
    const [atOnce, from] = [++cappedInFlight, Date.now()];
    await scheduler.wait(20);
    cappedInFlight--;
    return { atOnce, from, to: Date.now() };
  },
});
capped.task("width", {
  after: [calls],
  run({ inputs }) {
    const all = inputs.calls.filter((call) => call !== null);
    const spanMs = Math.max(...all.map(({ to }) => to)) - Math.min(...all.map(({ from }) => from));
    const busyMs = all.reduce((sum, { from, to }) => sum + to - from, 0);
    return { most: Math.max(...all.map(({ atOnce }) => atOnce)), mean: busyMs / spanMs };
  },
});

const deployed = deploy({
  dags: [sleeper, quick, known, capped, layered("other", shapes.many), layered("parallel", [200], {}, waitOneSecond)],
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
