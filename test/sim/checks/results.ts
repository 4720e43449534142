// A task runs at least once, and one result counts for each try.
import type { ErrorView } from "../../../src/contract/views/common.ts";
import type { FinalInstance, FinalRun } from "../ending.ts";
import { executionIdIn, instanceKey, type Execution } from "../witness.ts";
import type { World } from "../world.ts";

/** The engine ends a task with one of these when its code had no say. */
const engineErrors = ["LostExecutionError", "DeadlineError", "CircuitOpenError", "TaskNotDefined"];

const hasOwnCode = ({ task, mapIndex }: FinalInstance): boolean =>
  (task.kind === "task" || task.kind === "sensor") && (!task.each || mapIndex >= 0);

function checkSuccess(world: World, run: FinalRun, instance: FinalInstance, executions: Execution[]): void {
  const { reportedTokens, leases, clearedAfterStep } = world.witness;
  const violate = (text: string) => world.violate("one-result", `${instance.key} ${text}`);
  const id = executionIdIn(JSON.stringify(instance.output));
  if (id === undefined) {
    const ran = instance.task.lists && executions.some((execution) => execution.result === "returned");
    if (!ran && !world.witness.repairedRuns.has(run.key)) violate("succeeded without running.");
    return;
  }
  const execution = executions.find((each) => each.id === id);
  if (execution?.result !== "returned") return violate(`has the output of ${id}, which it never returned.`);
  if (execution.tryNumber !== instance.tryNumber)
    violate(`counts ${id} of try ${execution.tryNumber} for another try.`);
  const granted = leases.get(instance.key) ?? [];
  const lease = granted.find(({ token }) => token === reportedTokens.get(id));
  if (!lease || granted.some(({ token }) => token > lease.token))
    violate(`counts ${id}, whose lease had been replaced.`);
  else if (lease.step < (clearedAfterStep.get(instance.key) ?? 0)) violate(`counts ${id}, from before a clear.`);
  if (!run.untouched) return;
  for (const taskId of instance.task.after) {
    const upstream = run.instances.find((each) => each.taskId === taskId && each.mapIndex === -1)!;
    const [seen, counted] = [execution.inputs[taskId] ?? null, upstream.output ?? null].map((v) => JSON.stringify(v));
    const waitedForIt = /^(all|none)_/.test(instance.task.triggerRule);
    if (seen !== counted && (waitedForIt || seen !== "null"))
      violate(`read ${seen} of ${taskId}, which gave ${counted}.`);
  }
}

function checkTries(world: World, run: FinalRun, instance: FinalInstance, executions: Execution[]): void {
  const violate = (text: string) => world.violate("one-result", `${instance.key} ${text}`);
  // After a repair, equal items can swap their keys, which differ only in a last number.
  const keyOf = ({ idempotencyKey }: Execution) =>
    run.untouched ? idempotencyKey : idempotencyKey.replace(/(?<=[0-9a-f]{32})-\d+/, "");
  // A key follows its item, and a repair can put another item in the same place.
  for (const ofItem of Map.groupBy(executions, ({ item }) => (run.untouched ? "" : JSON.stringify(item))).values()) {
    if (new Set(ofItem.map(keyOf)).size > 1) violate("had two idempotency keys.");
  }
  if (!run.untouched) return;
  if (instance.tryNumber > instance.task.retries + 1) violate(`made ${instance.tryNumber} tries.`);
  const explains = (error: ErrorView | null, tryNumber: number): boolean => {
    const id = executionIdIn(error?.message);
    const ofTry = executions.filter((execution) => execution.tryNumber === tryNumber);
    if (id) return ofTry.some((execution) => execution.id === id && execution.result === "threw");
    return error?.name === "TimeoutError" && ofTry.some((execution) => execution.timedOut);
  };
  const earlier = world.platform.history
    .read("try")
    .filter((record) => record.runSeq === run.runSeq)
    .filter((record) => instanceKey(record.dagId, { ...record, runId: run.view.runId }) === instance.key);
  for (let tryNumber = 1; tryNumber < instance.tryNumber; tryNumber++) {
    const record = earlier.find(({ view }) => view.tryNumber === tryNumber);
    if (!record) world.violate("history", `${instance.key} has no record of try ${tryNumber}.`);
    else if (!explains(record.view.error, tryNumber)) violate(`spent try ${tryNumber} on no error of its own.`);
  }
  const { name = "", message = "" } = instance.error ?? {};
  const byEngine = engineErrors.includes(name) || message.startsWith("The sensor was not satisfied");
  if (instance.state === "failed" && !explains(instance.error, instance.tryNumber) && !byEngine) {
    violate(`failed for no reason: ${name}: ${message}`);
  }
}

export function checkResults(world: World, runs: FinalRun[]): void {
  const byInstance = Map.groupBy(world.witness.executions, (execution) => instanceKey(execution.dagId, execution));
  for (const run of runs.filter(({ key }) => !world.witness.mayBeRemoved(key))) {
    for (const instance of run.instances.filter(hasOwnCode)) {
      const executions = byInstance.get(instance.key) ?? [];
      if (instance.state === "success") checkSuccess(world, run, instance, executions);
      checkTries(world, run, instance, executions);
    }
  }
}
