import { createApp } from "../api/app.ts";
import type { DagHandle } from "../define/dag/types.ts";
import {
  resolveDefinitions,
  resolveTaskWorker,
  type SchedulerOptions,
  type TaskWorkerOptions,
} from "../define/scheduler/options.ts";
import { DagHost } from "../objects/dag-host.ts";
import { TaskHost } from "../objects/task-host.ts";
import { perEnv } from "../operations/deployment/variables.ts";
import { createRunClient, type RunClient } from "../operations/run-client.ts";
import { announce } from "./announce.ts";
import { entrypointClass, type EntrypointClass } from "./entrypoint.ts";
import { onMinute, registerSchedules, rememberAddress } from "./minute-trigger.ts";
import { signatureOf } from "./objects/code-update.ts";
import { hostClass, type ObjectClass } from "./objects/host-classes.ts";
import { runnerClass } from "./objects/runner-class.ts";
import { queueHandler, type QueueHandler } from "./queue-handler.ts";
import { cloudflareRuntime } from "./runtime.ts";

export interface TaskWorker {
  queue: QueueHandler;
  RunnerObject: ObjectClass;
}

/** A Worker's default export, with the classes that it must also export by name. */
export interface Scheduler<Dags extends readonly DagHandle[] = readonly DagHandle[]> extends TaskWorker {
  DagObject: ObjectClass;
  TaskObject: ObjectClass;
  fetch: (request: Request, env: object, ctx: Pick<ExecutionContext, "waitUntil">) => Response | Promise<Response>;
  scheduled: (controller: Pick<ScheduledController, "scheduledTime">, env: object) => Promise<void>;
  /** Starts and reads runs from this Worker's own code. */
  client: (env: object) => RunClient<Dags>;
  /** The same for another Worker, through a service binding. */
  BideEntrypoint: EntrypointClass<Dags>;
}

export function createScheduler<const Dags extends readonly DagHandle[]>(
  options: SchedulerOptions<Dags>,
): Scheduler<Dags> {
  const definitions = resolveDefinitions(options);
  const codeFor = (dagId: string): string => signatureOf(definitions, dagId);
  const runtimeFor = perEnv((env) => cloudflareRuntime(env, { place: definitions.place, codeFor }));
  let knownBaseUrl: string | undefined;
  const app = createApp(definitions, runtimeFor, ({ env, executionCtx }, baseUrl) => {
    if (baseUrl === knownBaseUrl) return;
    knownBaseUrl = baseUrl;
    const remember = async (): Promise<void> => {
      if (!(await rememberAddress(runtimeFor(env), definitions, baseUrl))) knownBaseUrl = undefined;
    };
    executionCtx.waitUntil(remember());
  });
  const client = (env: object): RunClient<Dags> => createRunClient<Dags>(runtimeFor(env), definitions);
  let registered = false;
  return announce<Scheduler<Dags>>(definitions, {
    queue: queueHandler(definitions, codeFor),
    DagObject: hostClass(DagHost, definitions),
    TaskObject: hostClass(TaskHost, definitions),
    RunnerObject: runnerClass(definitions),
    BideEntrypoint: entrypointClass(client),
    client,
    fetch(request, env, ctx) {
      if (!registered) {
        registered = true;
        ctx.waitUntil(registerSchedules(runtimeFor(env), definitions));
      }
      return app.fetch(request, env, ctx as ExecutionContext);
    },
    scheduled: ({ scheduledTime }, env) => onMinute(scheduledTime, runtimeFor(env), definitions),
  });
}

/**
 * A Worker that only runs tasks, with its own bindings and secrets: those of a routed queue, or all of them if it
 * consumes Bide's own queue. It then also sends the alerts, and needs the scheduler's `alerts`.
 */
export function createTaskWorker(options: TaskWorkerOptions): TaskWorker {
  const definitions = resolveTaskWorker(options);
  return announce(definitions, { queue: queueHandler(definitions), RunnerObject: runnerClass(definitions) });
}
