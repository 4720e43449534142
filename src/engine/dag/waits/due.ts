// What happens to runs and instances when their time comes.
import { NEVER } from "../../kernel/storage/store.ts";
import { formatDuration } from "../../kernel/time/duration.ts";
import type { Dag } from "../dag.ts";
import { raise } from "../delivery/alerts.ts";
import { LOSSES_BEFORE_ALONE, type Instance, type InstancePage, type Run } from "../model/run.ts";
import type { Leased } from "../model/status.ts";
import { stopRun } from "../runs/ending.ts";
import { finish, giveUp, interrupt, releaseGuards } from "../tasks/endings.ts";
import { enqueue, makeReady } from "../tasks/move.ts";
import { isPaired } from "../tasks/teardowns.ts";
import { waits } from "./table.ts";
import { pastDeadline } from "./timeouts.ts";

const LOSSES_WHILE_ALONE = 3;

function loseLease(dag: Dag, instance: Instance, { claimedAt }: Leased): void {
  const { tries, run } = dag.runs.edit(instance);
  const losses = tries.losses + 1;
  dag.commit.effects.warnings.push({
    event: "lease_lost",
    fields: { runId: run.header.runId, ...instance.ref, losses },
  });
  dag.lessons.noteLoss();
  releaseGuards(dag, instance);
  // A set-up or a teardown may have done its work, which a later clear must still know.
  if (instance.runsCode && isPaired(instance)) tries.open(claimedAt);
  if (losses < LOSSES_BEFORE_ALONE + LOSSES_WHILE_ALONE) {
    tries.losses = losses;
    tries.redeliveries++;
    return makeReady(dag, instance);
  }
  tries.open(claimedAt);
  const message =
    `The execution was lost ${losses} times in a row, the last ${LOSSES_WHILE_ALONE} while it ran alone. ` +
    "The task probably crashes its Worker, by running out of memory or CPU time.";
  giveUp(dag, instance, { name: "LostExecutionError", message });
}

function fireInstance(dag: Dag, instance: Instance): void {
  const { lease, wait } = instance;
  // When both are due, the one that came first counts.
  const isOverdue = instance.overdueAt <= Math.min(dag.now, wait?.dueAt ?? NEVER);
  const ending = wait && !isOverdue ? waits[wait.kind].whenDue?.(instance, wait) : undefined;
  if (ending) {
    interrupt(dag, instance);
    finish(dag, instance, "endWait", ending);
  } else if (instance.overdueAt <= dag.now) {
    interrupt(dag, instance);
    giveUp(dag, instance, pastDeadline(instance));
  } else if (lease) loseLease(dag, instance, lease);
  else enqueue(dag, instance);
}

function missDeadline(dag: Dag, run: Run): void {
  const header = dag.runs.editHeader(run);
  const deadline = formatDuration((header.deadlineAt ?? 0) - Math.max(header.createdAt, header.runAt ?? 0));
  header.deadlineAt = undefined;
  header.late = true;
  const subject = `Run "${header.runId}" of DAG "${dag.id}"`;
  if (header.startedAt === undefined) {
    raise(dag, "run_never_started", `${subject} has not started within its deadline of ${deadline}.`, header.runId);
  } else raise(dag, "run_late", `${subject} has not finished within its deadline of ${deadline}.`, header.runId);
}

function fireRun(dag: Dag, run: Run, pages: InstancePage[]): void {
  const { header } = run;
  if ((header.deadlineAt ?? NEVER) <= dag.now) missDeadline(dag, run);
  if ((header.timeoutAt ?? NEVER) <= dag.now) {
    return void stopRun(dag, run, "failed", `The run's timeout of ${formatDuration(dag.spec?.timeoutMs ?? 0)} passed.`);
  }
  for (const { instances } of pages) {
    for (const instance of instances) if (instance.nextTimer <= dag.now) fireInstance(dag, instance);
  }
}

export function fireTimers(dag: Dag): void {
  const { runs } = dag;
  dag.slots.freeExpired();
  runs.timers.wakeDue((runId, number) => {
    const taken = runs.load.taken;
    const page = runs.wake(runs.get(runId)).page(number);
    if (page) runs.wakePage(page);
    return runs.load.taken - taken;
  });
  runs.timers.forEachDue(runs.resident(), (run, pages) => fireRun(dag, run, pages));
}
