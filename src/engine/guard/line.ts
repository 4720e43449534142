// The instances that are parked on a circuit or a pool: live ones before a backfill's, by priority, then oldest first.
import type { AdmitRequest } from "../../contract/protocol.ts";
import { listJson, putJson, readJson, sortable } from "../kernel/store.ts";
import { callerOf, instanceKey, prefixes, type Caller, type GuardState } from "./state.ts";

export interface Waiter extends Caller {
  priority: number;
  since: number;
}

/** Turns a priority, which may be negative, into a key that puts the highest first. */
const HIGHEST_PRIORITY = 1e15;
/** Sorts after every digit. */
const BEHIND_LIVE = "backfill/";

function count(state: GuardState, change: number): void {
  state.meta.waiting += change;
  state.metaChanged = true;
  if (state.meta.circuit) state.circuitChanged();
}

/** Unless the instance has since come back with a newer token. Returns false in that case. */
export function leaveLine(state: GuardState, caller: Caller): boolean {
  if (state.meta.waiting === 0) return true;
  const placeKey = prefixes.place + instanceKey(caller);
  const place = readJson<{ key: string; token: number }>(state.store, placeKey);
  if (!place) return true;
  if (place.token > caller.token) return false;
  state.store.delete(place.key);
  state.store.delete(placeKey);
  count(state, -1);
  return true;
}

export function joinLine(state: GuardState, dagId: string, request: AdmitRequest, priority: number): void {
  const caller = callerOf(dagId, request);
  if (!leaveLine(state, caller)) return;
  const { dagId: dag, runId, taskId, mapIndex, token } = caller;
  const order = `${request.backfill ? BEHIND_LIVE : ""}${sortable(HIGHEST_PRIORITY - priority)}/${sortable(request.readyAtMs)}/${sortable(token)}`;
  const key = `${prefixes.line}${order}/${dag}/${runId}/${taskId}/${mapIndex}`;
  putJson(state.store, key, { ...caller, priority, since: state.now });
  putJson(state.store, prefixes.place + instanceKey(caller), { key, token });
  count(state, 1);
}

export const frontOfLine = (state: GuardState, limit: number): Waiter[] =>
  state.meta.waiting === 0 || limit <= 0
    ? []
    : listJson<Waiter>(state.store, { prefix: prefixes.line, limit }).map(([, waiter]) => waiter);
