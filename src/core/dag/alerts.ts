import type { Alert, AlertKind } from "../../contract/alert.ts";
import { sortable } from "../../engine/kernel/store.ts";
import { iso } from "../../engine/kernel/values/text.ts";
import { addressTo } from "./alert-routing.ts";
import { addJob } from "./jobs.ts";
import { keys, prefixes } from "./keys.ts";
import type { DagState } from "./state.ts";

/** Keeps a value under an id, until pruning takes it. */
export function remember(state: DagState, id: string, value: string): void {
  state.store.put(keys.seen(id), value);
  state.store.put(`${prefixes.seenAt}${sortable(state.now)}/${state.nextId()}`, id);
  state.pruneAt = Math.min(state.pruneAt, state.now + state.settings.retentionMs);
}

/** Whether this is the first time that a message with this id has come. */
export function isFirstSight(state: DagState, id: string): boolean {
  if (state.store.get(keys.seen(id)) !== undefined) return false;
  remember(state, id, "");
  return true;
}

export function sendAlert(state: DagState, alert: Alert): void {
  for (const channel of state.settings.alertChannels.keys()) addJob(state, addressTo(state, { alert }, channel));
}

export function raise(state: DagState, kind: AlertKind, message: string, runId?: string): void {
  if (state.settings.alertChannels.length === 0) return;
  const { dagId } = state;
  sendAlert(state, { id: `${dagId}/${state.nextId()}`, kind, message, at: iso(state.now), dagId, runId });
}
