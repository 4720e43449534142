// Running callbacks, alerts and word to other DAGs.
import { JOB_TIMEOUT_MS, type Job, type JobResult } from "../contract/protocol.ts";
import { parseParams } from "../define/params/check.ts";
import { HttpError } from "../define/policy/http-error.ts";
import { askedWaitMs } from "../define/policy/slow-down.ts";
import { withinLimit } from "../engine/kernel/time/time-limit.ts";
import { Scope } from "./task/context.ts";
import { describeError } from "./task/failure.ts";
import type { Workplace } from "./task/workplace.ts";

type Of<Type extends Job["type"]> = Extract<Job, { type: Type }>;

function limited(place: Workplace, what: string, controller: AbortController, result: unknown): unknown {
  const abort = (reason: Error): void => {
    controller.abort(reason);
    place.invocation.giveGrace(result);
  };
  return withinLimit(place.invocation.runtime, result, { limitMs: JOB_TIMEOUT_MS, what, abort });
}

async function runTaskCallback(
  place: Workplace,
  { name, lease, error, reason, output }: Of<"taskCallback">,
): Promise<void> {
  const { invocation, dagId } = place;
  const dag = invocation.definitions.dags.get(dagId);
  const callback = dag?.tasks.get(lease.taskId)?.callbacks[name];
  if (!dag || !callback) return;
  const scope = new Scope(place, dag, lease);
  try {
    const context = {
      ...scope.context(),
      error,
      reason,
      output,
    };
    await limited(place, name, scope.controller, callback(context));
  } catch (thrown) {
    scope.log.error(`${name} failed:`, thrown);
    throw thrown;
  }
}

async function runRunCallback(place: Workplace, { name, run, ...stored }: Of<"runCallback">): Promise<void> {
  const { invocation, dagId } = place;
  const dag = invocation.definitions.dags.get(dagId);
  const callback = dag?.callbacks[name];
  if (!dag || !callback) return;
  const controller = new AbortController();
  const env = invocation.runtime.env as Cloudflare.Env;
  const params = parseParams(dag, stored.params, stored.pinnedParams);
  const context = { dagId, runId: run.runId, run, params, env, signal: controller.signal };
  await limited(place, name, controller, callback(context));
}

async function sendAlert(place: Workplace, { channel, channels, mark, alert }: Of<"alert">): Promise<void> {
  const { definitions, runtime, mask } = place.invocation;
  const marks = definitions.settings.alertChannels;
  const isSameList = definitions.isTaskWorker ? marks.length === channels : marks[channel] === mark;
  const send = isSameList ? definitions.alerts[channel] : undefined;
  if (!send)
    throw new Error("This Worker does not have the alert's channel. A task Worker needs the scheduler's alerts.");
  const controller = new AbortController();
  const context = { env: runtime.env as Cloudflare.Env, signal: controller.signal };
  await limited(
    place,
    "The alert",
    controller,
    send({ ...alert, id: mask(alert.id), message: mask(alert.message) }, context),
  );
}

/** It never rejects. */
export async function runJob(place: Workplace, job: Job): Promise<JobResult> {
  const { invocation, dagId } = place;
  try {
    if (job.type === "taskCallback") await runTaskCallback(place, job);
    else if (job.type === "runCallback") await runRunCallback(place, job);
    else if (job.type === "alert") await sendAlert(place, job);
    else if (job.type === "asset")
      await invocation.runtime.callDag(job.reader, "assetUpdated", { id: job.id, update: job.update });
    else await invocation.runtime.callDag(job.to, "hear", job.message);
    return {};
  } catch (thrown) {
    invocation.logFailure(`${job.type}_failed`, thrown, { dagId });
    // A callback that throws has run. Anything else must arrive.
    if (job.type === "taskCallback" || job.type === "runCallback") return {};
    const retryAfterMs = thrown instanceof HttpError ? askedWaitMs(thrown, invocation.runtime.now()) : undefined;
    return { error: describeError(invocation, thrown).message, retryAfterMs };
  }
}
