// The steps that start a run of another DAG, or wait for one.
import { z } from "zod";
import { limits } from "../../contract/limits.ts";
import type { Asker, RunAnswer, StepWait } from "../../contract/steps.ts";
import type { DagHandle } from "../../define/dag/types.ts";
import type { Task } from "../../define/handles.ts";
import { flag, listOf, optionsOf, positiveDuration, readOptions } from "../../define/options/kinds.ts";
import { checkParams } from "../../define/params/check.ts";
import { dagOption } from "../../define/scheduler/options.ts";
import { taskOption } from "../../define/task/options.ts";
import { Refusal } from "../../engine/kernel/refusal.ts";
import { digest, digestJson } from "../../engine/kernel/values/digest.ts";
import { show } from "../../engine/kernel/values/show.ts";
import { roundIn } from "../task/address.ts";
import { stepKey } from "./checks.ts";
import type { Begun, Pass } from "./pass.ts";
import { moment, openWait, readMoment, timeOut } from "./timed-steps.ts";

const RETRY_DELAYS_MS = [100, 500, 2_000, 4_000];

const outputs = listOf(taskOption).optional();
const callOptions = optionsOf({ params: z.unknown().optional(), wait: flag.optional(), outputs }).default({});
const watchOptions = optionsOf({ timeout: positiveDuration, logicalDate: moment.optional(), outputs });

function askerOf({ host: { dagId, lease } }: Pass, step: string, id: number, dag: DagHandle, tasks?: Task[]): Asker {
  const stranger = tasks?.find((task) => task.dagId !== dag.id);
  if (stranger) throw new Error(`outputs names "${stranger.id}", which is not a task of DAG "${dag.id}".`);
  const { run, taskId, mapIndex } = lease;
  return { dagId, runId: run.runId, taskId, mapIndex, step, id, outputs: tasks?.map((task) => task.id) };
}

/** Calls the other DAG's object, as a step's code. A DAG that is not deployed is a misuse, and one that is full an error. */
function tell(
  pass: Pass,
  begun: Begun,
  call: () => Promise<RunAnswer | null>,
  then: (answer: RunAnswer | null) => void,
): void {
  const code = (): Promise<unknown> =>
    pass.host.invocation.withRetries(RETRY_DELAYS_MS, () =>
      call().catch((error: unknown) => {
        if (!(error instanceof Refusal) || error.kind === "full") throw error;
        pass.fail(`The step ${show(begun.name)}: ${error.message}`);
      }),
    );
  // Saved first, so that an answer finds its wait, a cancel finds the child, and a clear finds a task to resume.
  void pass.track(pass.log.save().then(() => pass.run(begun, code, (answer) => then(answer as RunAnswer | null))));
}

function waitForAnswer(pass: Pass, wait: StepWait, ask: () => Promise<RunAnswer | null>): void {
  const take = ({ json, error }: RunAnswer): void => {
    const runId = json === undefined ? undefined : (JSON.parse(json) as { runId: string }).runId;
    pass.settle(wait.watch && runId ? { ...wait, run: { dagId: wait.watch.dagId, runId } } : wait, json, error);
  };
  const keepWaiting = (): void =>
    pass.waits.add(wait, (answer) =>
      answer ? take({ json: answer[1], error: answer[0].error }) : timeOut(pass, wait, "saw no such run succeed"),
    );
  if (wait.isAsked) return keepWaiting();
  const onAsked = (answer: RunAnswer | null): void => {
    if (answer) return take(answer);
    pass.log.putWait({ ...wait, isAsked: true });
    keepWaiting();
  };
  tell(pass, wait, ask, onAsked);
}

export function call(pass: Pass, begun: Begun, handle: unknown, options: unknown): void {
  const dag = readOptions("step.call()", dagOption, handle, ["dag"]);
  const given = readOptions("step.call()", callOptions, options, ["options"]);
  const { invocation, dagId, lease, context } = pass.host;
  const chain = [...(lease.run.callers ?? []), dagId];
  if (chain.length > limits.callDepth) {
    throw new Error(
      `Calls nest ${limits.callDepth} deep at most, and this one comes after ${chain.join(", ")}. Use a loop or a map.`,
    );
  }
  const params = checkParams(dag.definition, given.params, { strict: true });
  // Other params are other work, so they get another run.
  const runId = `call__${digest(`${stepKey(context, begun.name)} ${digestJson(params)}`)}`;
  const waits = given.wait ?? true;
  const start = ({ run = { dagId: dag.id, runId } }: Begun, id: number): (() => Promise<RunAnswer | null>) => {
    const calledBy = { ...askerOf(pass, begun.name, id, dag, given.outputs), round: roundIn(lease), chain, waits };
    const input = { runId: run.runId, params, logicalDate: lease.run.logicalDateMs, calledBy };
    return () => invocation.runtime.callDag(run.dagId, "callRun", input);
  };

  const linked = { ...begun, run: { dagId: dag.id, runId } };
  if (!waits) return tell(pass, linked, start(linked, lease.token), () => pass.store(linked, { runId }));
  const wait = openWait(pass, linked, () => ({}));
  waitForAnswer(pass, wait, start(wait, wait.id));
}

export function waitForRun(pass: Pass, begun: Begun, handle: unknown, options: unknown): void {
  const dag = readOptions("step.waitForRun()", dagOption, handle, ["dag"]);
  const given = readOptions("step.waitForRun()", watchOptions, options, ["options"]);
  const { invocation, lease } = pass.host;
  const date = given.logicalDate && readMoment("logicalDate", given.logicalDate, dag.definition.timezone);
  const watch = { dagId: dag.id, logicalDate: typeof date === "number" ? date : lease.run.logicalDateMs };
  const wait = openWait(pass, begun, () => ({ timeoutAt: begun.startedAt + given.timeout, watch }));
  const { dagId, logicalDate } = wait.watch ?? watch;
  const asker = askerOf(pass, wait.name, wait.id, dag, given.outputs);
  waitForAnswer(pass, wait, () => invocation.runtime.callDag(dagId, "watchRun", { logicalDate, asker }));
}
