import { dequal } from "dequal/lite";
import type { DagCommands, InputOf } from "../commands.ts";
import { Refusal } from "../refusal.ts";
import { isSameSecret } from "../same-secret.ts";
import { isTaskFinished } from "../states.ts";
import { takeEvent } from "./activation.ts";
import { keys } from "./keys.ts";
import { wakeRun } from "./residency.ts";
import { readHeader, requireInstance, requireRun } from "./run-storage.ts";
import type { DagState } from "./state.ts";
import { touchHeader } from "./transition.ts";

/** The order of an object's keys does not count. */
export const isSameJson = (a: string, b: string): boolean => a === b || dequal(JSON.parse(a), JSON.parse(b));

/** The same answer for a wrong key as for a wrong run, since the caller has no token. */
export function checkEventKey(state: DagState, { runId, taskId, key }: InputOf<DagCommands["checkEventKey"]>): null {
  const minted = readHeader(state, runId)?.eventKeys?.[taskId];
  if (typeof minted === "string" && isSameSecret(minted, key)) return null;
  throw new Refusal("forbidden", "This event URL is not valid, or no longer is.");
}

/** Returns whether the event is new. One that comes early is kept until its task begins. */
export function sendEvent(state: DagState, input: InputOf<DagCommands["sendEvent"]>): boolean {
  const { runId, taskId, value, key, actor } = input;
  if (key !== undefined) checkEventKey(state, { runId, taskId, key });
  const run = requireRun(state, runId);
  const instance = requireInstance(run, taskId, -1);
  if (instance.shape.kind !== "event") throw new Refusal("invalid", `Task "${taskId}" does not wait for an event.`);
  const earlier = state.store.get(keys.event(run.header.seq, taskId));
  if (earlier !== undefined && isSameJson(earlier, value)) return false;
  if (earlier !== undefined) {
    throw new Refusal(
      "conflict",
      `Task "${taskId}" already has another event, from ${run.header.eventSenders?.[taskId]}.`,
    );
  }
  if (isTaskFinished(instance.state))
    throw new Refusal("conflict", `Task "${taskId}" has already ended as ${instance.state}.`);

  wakeRun(state, run);
  state.store.put(keys.event(run.header.seq, taskId), value);
  (run.header.eventSenders ??= {})[taskId] = actor;
  touchHeader(state, run);
  state.audit(actor, "event.send", `Event for ${taskId}`, runId);
  if (instance.wait?.kind === "event") takeEvent(state, instance);
  return true;
}
