import type { Lease, LeasedInput, LeasedRun } from "../../../contract/protocol.ts";
import type { LeasedSteps } from "../../../contract/steps.ts";
import { NEVER } from "../../kernel/storage/store.ts";
import type { Dag } from "../dag.ts";
import type { RunHeader } from "../model/header.ts";
import { storedKeyOf, type Instance } from "../model/run.ts";
import { Journal } from "../storage/journal.ts";

export const describeLeasedRun = (header: RunHeader, params: string): LeasedRun => ({
  runId: header.runId,
  runSeq: header.seq,
  params,
  logicalDateMs: header.logicalDate,
  intervalStartMs: header.intervalStart ?? header.logicalDate,
  ...(header.intervalEnd !== undefined && { intervalEndMs: header.intervalEnd }),
  ...(header.pinnedParams && { pinnedParams: header.pinnedParams }),
  ...(header.assets && { assets: header.assets }),
  ...(header.eventKeys && { eventKeys: header.eventKeys, eventRounds: header.eventRounds }),
  ...(header.key !== undefined && { key: header.key }),
  ...(header.priority !== undefined && { priority: header.priority }),
  ...(header.calledBy && { callers: header.calledBy.chain }),
});

/** Fields that are at their defaults are left out, since each one is serialised on every hop. */
export function describeLease(instance: Instance, token: number, run: LeasedRun, inputs: LeasedInput[]): Lease {
  const { mapIndex, tries, parent, spec, deadlineAt, timeoutAt } = instance;
  const readyAtMs = instance.times?.readyAt ?? 0;
  const lease: Lease = { token, run, taskId: instance.shape.id, mapIndex, tryNumber: tries.number, inputs, readyAtMs };
  const keyRound = parent.key?.round ?? instance.run.header.keyRound;
  const itemKey = instance.isItem ? storedKeyOf(instance) : undefined;
  if (keyRound !== undefined) lease.keyRound = keyRound;
  if (itemKey !== undefined) lease.itemKey = itemKey;
  if (spec?.wiring) lease.wiring = spec.wiring;
  if (instance.isBackfill) lease.backfill = true;
  if (!instance.runsCode) lease.whenOnly = true;
  if (tries.reschedules) {
    lease.reschedules = tries.reschedules;
    lease.firstRescheduleMs = tries.firstRescheduleAt;
  }
  if (tries.whenHeld) lease.whenHeld = true;
  if (tries.pokes) lease.pokes = tries.pokes;
  if (instance.clears) lease.clears = instance.clears;
  if (tries.loggedBytes) lease.loggedBytes = tries.loggedBytes;
  if (deadlineAt !== NEVER) lease.endsAtMs = deadlineAt;
  if (timeoutAt !== NEVER) lease.timeoutAtMs = timeoutAt;
  return lease;
}

export function describeSteps(dag: Dag, instance: Instance): LeasedSteps | undefined {
  if (!instance.steps) return undefined;
  const { round, signals } = instance.steps;
  const page = new Journal(dag, instance).page(dag.sizes.stepLeaseLength);
  return { round, signals, reached: instance.tries.stepsReached, atMs: dag.now, page };
}
