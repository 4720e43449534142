import { meterEnv } from "./bindings.ts";
import { gauges, readMeter, usage, whileBusy } from "./counters.ts";
import { meterClass, type ObjectClass } from "./objects.ts";

/** The parts of `createScheduler`'s result that the platform calls. */
export interface Deployable {
  fetch(request: Request, env: never, ctx: ExecutionContext): Response | Promise<Response>;
  queue(batch: MessageBatch<never>, env: never, ctx: ExecutionContext): unknown;
  scheduled(controller: ScheduledController, env: never, ctx: ExecutionContext): unknown;
  DagObject: ObjectClass;
  TaskObject: ObjectClass;
  RunnerObject: ObjectClass;
}

function invocation<Result>(action: () => Result | Promise<Result>): Promise<Result> {
  usage.workerRequests++;
  return whileBusy(action);
}

/** The same scheduler, with all that Cloudflare bills counted. `GET /bench/meter` reads the counters. */
export function meterScheduler(scheduler: Deployable): Deployable {
  return {
    fetch(request, env, ctx) {
      if (new URL(request.url).pathname === "/bench/meter") return Response.json(readMeter());
      return invocation(() => scheduler.fetch(request, meterEnv(env, "worker"), ctx));
    },
    queue(batch, env, ctx) {
      usage.queueOperations += batch.messages.length;
      gauges.busy -= batch.messages.filter((message) => message.attempts === 1).length;
      return invocation(() => scheduler.queue(batch, meterEnv(env, "worker"), ctx));
    },
    scheduled: (controller, env, ctx) =>
      invocation(() => scheduler.scheduled(controller, meterEnv(env, "worker"), ctx)),
    DagObject: meterClass(scheduler.DagObject),
    TaskObject: meterClass(scheduler.TaskObject),
    RunnerObject: meterClass(scheduler.RunnerObject),
  };
}
