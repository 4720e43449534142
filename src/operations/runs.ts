import type { MarkInput, NewRun, RunChange, TriggerInput } from "../contract/commands.ts";
import { encodeJson } from "../engine/kernel/values/json.ts";
import { limits } from "../contract/limits.ts";
import { Refusal } from "../engine/kernel/refusal.ts";
import type { RunView } from "../contract/views/run.ts";
import type { DagDefinition } from "../define/definition.ts";
import { show } from "../define/options/kinds.ts";
import { checkEvent, checkParams } from "../define/params/check.ts";
import { readTime, readWait, within } from "./inputs.ts";
import { checkRunId } from "./run-ids.ts";
import { findDag, findTask, type Service } from "./service.ts";

export interface RunRequest {
  runId?: string | null;
  params?: unknown;
  logicalDate?: string | null;
}

export interface StartOptions extends Pick<TriggerInput, "actor" | "trigger" | "baseUrl"> {
  /** A duration. */
  wait?: string;
}

export interface StartedRun {
  run: RunView;
  created: boolean;
}

function checkRun(service: Service, dag: DagDefinition, { runId, params, logicalDate }: RunRequest): NewRun {
  return {
    runId: runId == null ? `manual__${service.randomId()}` : checkRunId(runId),
    params: checkParams(dag, params ?? undefined, { strict: true }),
    logicalDateMs: logicalDate == null ? undefined : readTime("logicalDate", logicalDate, dag.timezone),
  };
}

function submit(service: Service, dagId: string, runs: NewRun[], options: StartOptions): Promise<StartedRun[]> {
  const { actor, trigger, baseUrl, wait } = options;
  return service.callDag(dagId, "trigger", { runs, actor, trigger, baseUrl, waitMs: readWait(wait) });
}

export async function startRun(
  service: Service,
  dagId: string,
  request: RunRequest,
  options: StartOptions,
): Promise<StartedRun> {
  const [started] = await submit(service, dagId, [checkRun(service, findDag(service, dagId), request)], options);
  return started as StartedRun;
}

/** Every run is checked before any starts. */
export async function startRuns(
  service: Service,
  dagId: string,
  requests: readonly RunRequest[],
  options: StartOptions,
): Promise<StartedRun[]> {
  const dag = findDag(service, dagId);
  if (requests.length > limits.runsPerRequest) {
    throw new Refusal(
      "too_large",
      `The batch has ${requests.length} runs, and the limit is ${limits.runsPerRequest}. Send it in parts.`,
    );
  }
  const runIds = new Set<string>();
  const runs = requests.map((request, position) =>
    within(`runs[${position}]`, () => {
      const run = checkRun(service, dag, request);
      if (runIds.has(run.runId)) throw new Refusal("invalid", `The runId ${show(run.runId)} is in the batch twice.`);
      runIds.add(run.runId);
      return run;
    }),
  );
  return submit(service, dagId, runs, options);
}

export interface EventRequest {
  dagId: string;
  runId: string;
  taskId: string;
  value: unknown;
  actor: string;
  /** From a minted URL. Without it, the sender is trusted. */
  key?: string;
}

export async function sendEvent(service: Service, { dagId, ...event }: EventRequest): Promise<{ created: boolean }> {
  const task = findTask(findDag(service, dagId), event.taskId);
  if (task.spec.kind !== "event") {
    throw new Refusal("invalid", `Task "${event.taskId}" takes no event. Only a task made by waitForEvent does.`);
  }
  const { runId, taskId, key } = event;
  // First, so that a stranger learns nothing of the event's schema.
  if (key !== undefined) await service.callDag(dagId, "checkEventKey", { runId, taskId, key });
  return service.callDag(dagId, "sendEvent", { ...event, value: checkEvent(task, event.value) });
}

export interface MarkRequest extends Omit<MarkInput, "output"> {
  output?: unknown;
}

export function markTask(service: Service, dagId: string, { output, note, ...input }: MarkRequest): Promise<RunChange> {
  const task = service.definitions.dags.get(dagId)?.tasks.get(input.taskId);
  const isEvent = output !== undefined && task?.spec.kind === "event";
  const json = isEvent ? checkEvent(task, output) : encodeJson(output, "The output");
  return service.callDag(dagId, "mark", { ...input, output: json, note: service.mask(note) });
}
