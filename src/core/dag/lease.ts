import type { Lease, LeasedInput, LeasedRun } from "../../contract/protocol.ts";
import { NEVER } from "../../engine/kernel/store.ts";
import type { Instance } from "./instance.ts";
import { storedKeyOf } from "./item-keys.ts";
import type { RunHeader } from "./run.ts";
import type { DagState } from "./state.ts";

export const describeLeasedRun = (state: DagState, header: RunHeader, params: string): LeasedRun => ({
  runId: header.runId,
  runSeq: header.seq,
  params,
  logicalDateMs: header.logicalDate,
  intervalStartMs: header.intervalStart ?? header.logicalDate,
  ...(header.intervalEnd !== undefined && { intervalEndMs: header.intervalEnd }),
  ...(header.pinnedParams && { pinnedParams: header.pinnedParams }),
  ...(header.assets && { assets: header.assets }),
  ...(header.eventKeys && {
    eventKeys: header.eventKeys,
    eventRounds: header.eventRounds,
    baseUrl: state.meta.baseUrl,
  }),
});

/** Fields that are at their defaults are left out, since each one is serialised on every hop. */
export function describeLease(instance: Instance, token: number, run: LeasedRun, inputs: LeasedInput[]): Lease {
  const { mapIndex, tryNumber, endsAt } = instance;
  const lease: Lease = {
    token,
    run,
    taskId: instance.shape.id,
    mapIndex,
    tryNumber,
    inputs,
    readyAtMs: instance.readyAt ?? 0,
  };
  const { header } = instance.run;
  const keyRound = instance.parent.keyRound ?? header.keyRound;
  const itemKey = mapIndex < 0 ? undefined : storedKeyOf(instance);
  if (keyRound !== undefined) lease.keyRound = keyRound;
  if (itemKey !== undefined) lease.itemKey = itemKey;
  if (instance.spec?.wiring) lease.wiring = instance.spec.wiring;
  if (header.backfillId !== undefined) lease.backfill = true;
  if (!instance.runsCode) lease.whenOnly = true;
  if (instance.reschedules) {
    lease.reschedules = instance.reschedules;
    lease.firstRescheduleMs = instance.firstRescheduleAt;
  }
  if (instance.whenHeld) lease.whenHeld = true;
  if (instance.pokes) lease.pokes = instance.pokes;
  if (instance.clears) lease.clears = instance.clears;
  if (instance.loggedBytes) lease.loggedBytes = instance.loggedBytes;
  if (endsAt !== NEVER) lease.endsAtMs = endsAt;
  return lease;
}
