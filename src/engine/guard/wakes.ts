// Wake-ups that a TaskObject owes to DagObjects. Each stays stored until its DagObject has taken it.
import type { RescheduleAnswer, RescheduleRequest } from "../../contract/protocol.ts";
import { judgeReschedule } from "./reschedule.ts";
import { dueRange, firstTime, listJson, putJson, sortable } from "../kernel/store.ts";
import { callerOf, instanceKey, prefixes, type Caller, type GuardState } from "./state.ts";

const WAKES_PER_ALARM = 500;

/** A reschedule's counter is stored with the wake-up that ends its delay. */
type Wake = Caller & { count?: number };

function addWake(state: GuardState, at: number, key: string, wake: Wake): void {
  putJson(state.store, `${prefixes.wake}${sortable(at)}/${key}/${wake.token}`, wake);
  state.wakeDueAt = Math.min(state.wakeDueAt, Math.ceil(at));
}

export const wakeNow = (state: GuardState, caller: Caller): void =>
  addWake(state, state.now, instanceKey(caller), callerOf(caller.dagId, caller));

export function reschedule(state: GuardState, request: RescheduleRequest): RescheduleAnswer {
  const answer = judgeReschedule(request, state.now);
  if ("grant" in answer) {
    const caller = callerOf(request.dagId, request);
    const counter = `${instanceKey(caller)}/${request.clears}/${request.tryNumber}/${request.source}`;
    addWake(state, answer.grant.wakeAtMs, counter, { ...caller, count: answer.grant.count });
  }
  return answer;
}

export const dueWakes = (state: GuardState): [key: string, wake: Wake][] =>
  state.wakeDueAt > state.now ? [] : listJson<Wake>(state.store, dueRange(prefixes.wake, state.now, WAKES_PER_ALARM));

export function forgetSent(state: GuardState, keys: string[]): void {
  for (const key of keys) state.store.delete(key);
  state.wakeDueAt = firstTime(state.store, prefixes.wake);
  state.alertDueAt = firstTime(state.store, prefixes.alert);
}
