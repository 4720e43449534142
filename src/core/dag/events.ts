import type { DagCommands, InputOf } from "../../contract/commands.ts";
import { isSameJson } from "../../engine/kernel/values/digest.ts";
import { readEventKey } from "../../engine/kernel/secrets/event-key.ts";
import { Refusal } from "../../engine/kernel/refusal.ts";
import { isSameSecret } from "../../engine/kernel/secrets/same-secret.ts";
import { isTaskFinished } from "../../contract/states.ts";
import { takeEvent } from "./activation.ts";
import type { Instance } from "./instance.ts";
import { keys } from "./keys.ts";
import { wakeRun } from "./residency.ts";
import { readRun, requireInstance, requireRun } from "./run-storage.ts";
import type { Run } from "./run.ts";
import type { DagState } from "./state.ts";
import { touch, touchHeader } from "./transition.ts";

/** Undefined for a key that was never made for this wait. */
function isKeyLive(run: Run, taskId: string, key: string): boolean | undefined {
  const { eventKeys, eventRounds, bareEventKeys } = run.header;
  const secret = eventKeys?.[taskId];
  if (typeof secret !== "string") return undefined;
  if (isSameSecret(secret, key)) return bareEventKeys?.includes(taskId) ?? false;
  const origin = readEventKey(secret, key);
  if (!origin) return undefined;
  const maker = run.find(origin.taskId, origin.mapIndex);
  return maker !== undefined && (maker.clears ?? 0) === origin.clears && origin.round === (eventRounds?.[taskId] ?? 0);
}

/** The same answer for a wrong key as for a wrong run, since the caller has no token. */
export function checkEventKey(state: DagState, { runId, taskId, key }: InputOf<DagCommands["checkEventKey"]>): null {
  const run = readRun(state, runId);
  const isLive = run && isKeyLive(run, taskId, key);
  if (isLive === undefined) throw new Refusal("forbidden", "This event URL is not valid, or no longer is.");
  if (!isLive) throw new Refusal("gone", "The work that this event URL belongs to was cleared. Use its new URL.");
  return null;
}

/** So that clearing its task drops the events that were sent to the URLs which it made for these waits. */
export function noteUrls(state: DagState, { parent }: Instance, waitIds: string[]): void {
  parent.urlsFor = [...new Set([...(parent.urlsFor ?? []), ...waitIds])];
  touch(state, parent);
}

function makerOf(run: Run, taskId: string, key: string): Instance | undefined {
  const origin = readEventKey(run.header.eventKeys?.[taskId] ?? "", key);
  return origin && run.find(origin.taskId, origin.mapIndex);
}

export function dropEvent(state: DagState, { run, shape }: Instance): void {
  const { header } = run;
  if (header.eventSenders?.[shape.id] !== undefined) state.store.delete(keys.event(header.seq, shape.id));
  delete header.eventSenders?.[shape.id];
  header.bareEventKeys = header.bareEventKeys?.filter((taskId) => taskId !== shape.id);
  touchHeader(state, run);
}

/** An event that has been used does not count twice, and nor do the URLs that it could be sent to again. */
export function spendEvent(state: DagState, wait: Instance): void {
  const rounds = (wait.run.header.eventRounds ??= {});
  rounds[wait.shape.id] = (rounds[wait.shape.id] ?? 0) + 1;
  dropEvent(state, wait);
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
  // The answer can come before the maker's own report, and that may be lost.
  const maker = key === undefined ? undefined : makerOf(run, taskId, key);
  if (maker) noteUrls(state, maker, [taskId]);
  state.store.put(keys.event(run.header.seq, taskId), value);
  (run.header.eventSenders ??= {})[taskId] = actor;
  touchHeader(state, run);
  state.audit(actor, "event.send", `Event for ${taskId}`, runId);
  if (instance.wait?.kind === "event") takeEvent(state, instance);
  return true;
}
