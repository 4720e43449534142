import type { Alert, AlertKind } from "../alert.ts";
import { sortable } from "../store.ts";
import { iso } from "../text.ts";
import { addJob } from "./jobs.ts";
import { keys, prefixes } from "./keys.ts";
import type { DagState } from "./state.ts";

/** Whether this is the first time that a message with this id has come. */
export function isFirstSight(state: DagState, id: string): boolean {
  if (state.store.get(keys.seen(id)) !== undefined) return false;
  state.store.put(keys.seen(id), "");
  state.store.put(`${prefixes.seenAt}${sortable(state.now)}/${state.nextId()}`, id);
  state.pruneAt = Math.min(state.pruneAt, state.now + state.settings.retentionMs);
  return true;
}

export function sendAlert(state: DagState, alert: Alert): void {
  for (let channel = 0; channel < state.settings.alertChannels; channel++) {
    addJob(state, { type: "alert", channel, alert });
  }
}

export function raise(state: DagState, kind: AlertKind, message: string, runId?: string): void {
  if (state.settings.alertChannels === 0) return;
  const { dagId } = state;
  sendAlert(state, { id: `${dagId}/${state.nextId()}`, kind, message, at: iso(state.now), dagId, runId });
}
