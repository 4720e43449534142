import type { NewRun } from "../../contract/commands.ts";
import { limits } from "../../contract/limits.ts";
import type { Answer, Input } from "../../contract/routes/index.ts";
import type { TriggerRequest } from "../../contract/routes/runs.ts";
import type { RunView } from "../../contract/views/run.ts";
import type { DagDefinition } from "../../define/definition.ts";
import { checkParams } from "../../define/params/check.ts";
import { Refusal } from "../../engine/kernel/refusal.ts";
import { checkLabels } from "../../engine/kernel/values/labels.ts";
import { show } from "../../engine/kernel/values/show.ts";
import { findDag } from "../inputs/names.ts";
import { checkRunId } from "../inputs/run-ids.ts";
import { readTime, readWait, within } from "../inputs/times.ts";
import type { Scope, Service } from "../service.ts";
import { ensureAddress } from "./address.ts";

interface StartedRun {
  run: RunView;
  created: boolean;
}

function checkRun(
  service: Service,
  dag: DagDefinition,
  { runId, params, logicalDate, runAt, labels }: TriggerRequest,
): NewRun {
  return {
    runId: runId == null ? `manual__${service.randomId()}` : checkRunId(runId),
    params: checkParams(dag, params ?? undefined, { strict: true }),
    logicalDateMs: logicalDate == null ? undefined : readTime("logicalDate", logicalDate, dag.timezone),
    runAtMs: runAt == null ? undefined : readTime("runAt", runAt, dag.timezone),
    labels: labels == null ? undefined : checkLabels(labels),
  };
}

async function start(
  scope: Scope,
  dag: DagDefinition,
  runs: NewRun[],
  wait: string | undefined,
): Promise<StartedRun[]> {
  const { actor, http } = scope;
  const waitMs = readWait(wait);
  if (http && !http.byOperator) await ensureAddress(scope, dag);
  const baseUrl = http?.byOperator ? http.baseUrl : undefined;
  return scope.callDag(dag.spec.id, "trigger", { runs, actor, trigger: http ? "api" : "code", baseUrl, waitMs });
}

export async function trigger(scope: Scope, { dagId, query, body }: Input<"trigger">): Promise<StartedRun> {
  const dag = findDag(scope, dagId);
  const [started] = await start(scope, dag, [checkRun(scope, dag, body)], query.wait);
  const { run, created } = started as StartedRun;
  // A call that was repeated finds its run there, but an id that was made here cannot be an older run's.
  return { run, created: created || body.runId == null };
}

/** Every run is checked before any starts. */
export async function triggerBatch(
  scope: Scope,
  { dagId, query, body }: Input<"triggerBatch">,
): Promise<Answer<"triggerBatch">> {
  const dag = findDag(scope, dagId);
  if (body.runs.length > limits.runsPerRequest) {
    throw new Refusal(
      "too_large",
      `The batch has ${body.runs.length} runs, and the limit is ${limits.runsPerRequest}. Send it in parts.`,
    );
  }
  const runIds = new Set<string>();
  const runs = body.runs.map((request, position) =>
    within(`runs[${position}]`, () => {
      const run = checkRun(scope, dag, request);
      if (runIds.has(run.runId)) throw new Refusal("invalid", `The runId ${show(run.runId)} is in the batch twice.`);
      runIds.add(run.runId);
      return run;
    }),
  );
  const started = await start(scope, dag, runs, query.wait);
  const made = started.filter(({ created }, position) => created || body.runs[position]?.runId == null);
  return { items: started.map(({ run }) => run), created: made.length };
}
