// Events, and the URLs by which they come.
import type { DagCommands, InputOf } from "../../../contract/commands.ts";
import { Refusal } from "../../kernel/refusal.ts";
import { readEventKey } from "../../kernel/secrets/event-key.ts";
import { isSameSecret } from "../../kernel/secrets/same-secret.ts";
import { isSameJson } from "../../kernel/values/digest.ts";
import type { Dag } from "../dag.ts";
import type { RunHeader } from "../model/header.ts";
import type { Instance, Run } from "../model/run.ts";
import { requireInstance, requireRun } from "../read/require.ts";
import { keys } from "../storage/keys.ts";
import { finish } from "./endings.ts";

export const invalidUrl = (): Refusal => new Refusal("forbidden", "This event URL is not valid, or no longer is.");

export const endedUrl = (): Refusal =>
  new Refusal("gone", "The work that this event URL belongs to was cleared. Use its new URL.");

/** Undefined for a key that was never made for this wait. */
function isKeyLive(run: Run, taskId: string, key: string): boolean | undefined {
  const { eventKeys, eventRounds, bareEventKeys } = run.header;
  const secret = eventKeys?.[taskId];
  if (typeof secret !== "string") return undefined;
  if (isSameSecret(secret, key)) return bareEventKeys?.includes(taskId) ?? false;
  const origin = readEventKey(secret, key);
  if (!origin) return undefined;
  return (
    run.find(origin.taskId, origin.mapIndex)?.clears === origin.clears && origin.round === (eventRounds?.[taskId] ?? 0)
  );
}

/** The same answer for a wrong key as for a wrong run, since the caller has no token. */
export function checkEventKey(dag: Dag, { runId, taskId, key }: InputOf<DagCommands["checkEventKey"]>): null {
  const run = dag.runs.find(runId);
  const isLive = run && isKeyLive(run, taskId, key);
  if (isLive === undefined) throw invalidUrl();
  if (!isLive) throw endedUrl();
  return null;
}

/** So that clearing its task drops the events that were sent to the URLs which it made for these waits. */
export function noteUrls(dag: Dag, { parent }: Instance, waitIds: string[]): void {
  if (waitIds.every((id) => parent.urlsFor?.includes(id))) return;
  dag.runs.edit(parent).urlsFor = [...new Set([...(parent.urlsFor ?? []), ...waitIds])];
}

export function dropEvent(dag: Dag, { run, shape }: Instance): void {
  const header = dag.runs.editHeader(run);
  if (header.eventSenders?.[shape.id] !== undefined) dag.store.delete(keys.event(header.seq, shape.id));
  delete header.eventSenders?.[shape.id];
  header.bareEventKeys = header.bareEventKeys?.filter((taskId) => taskId !== shape.id);
}

/** Ends all the URLs that have been made for a wait. */
export function endUrls(header: RunHeader, waitId: string): void {
  const rounds = (header.eventRounds ??= {});
  rounds[waitId] = (rounds[waitId] ?? 0) + 1;
}

/** An event that has been used does not count twice, and nor do the URLs that it could be sent to again. */
export function spendEvent(dag: Dag, wait: Instance): void {
  endUrls(dag.runs.editHeader(wait.run), wait.shape.id);
  dropEvent(dag, wait);
}

export function takeEvent(dag: Dag, instance: Instance): void {
  const { run, shape } = instance;
  const value = dag.store.get(keys.event(run.header.seq, shape.id));
  if (value === undefined) return;
  const sentBy = run.header.eventSenders?.[shape.id];
  finish(dag, instance, "endWait", { state: "success", output: dag.values.storeOutput(run, value), sentBy });
}

/** Returns whether the event is new. One that comes early is kept until its task begins. */
export function sendEvent(dag: Dag, input: InputOf<DagCommands["sendEvent"]>): boolean {
  const { runId, taskId, value, key, actor } = input;
  if (key !== undefined) checkEventKey(dag, { runId, taskId, key });
  const run = requireRun(dag, runId);
  const { header } = run;
  const instance = requireInstance(run, taskId, -1);
  if (instance.shape.kind !== "event") throw new Refusal("invalid", `Task "${taskId}" does not wait for an event.`);
  const earlier = dag.store.get(keys.event(header.seq, taskId));
  if (earlier !== undefined && isSameJson(earlier, value)) return false;
  if (earlier !== undefined) {
    throw new Refusal("conflict", `Task "${taskId}" already has another event, from ${header.eventSenders?.[taskId]}.`);
  }
  if (instance.ended) throw new Refusal("conflict", `Task "${taskId}" has already ended as ${instance.state}.`);

  (dag.runs.editHeader(run).eventSenders ??= {})[taskId] = actor;
  dag.store.put(keys.event(header.seq, taskId), value);
  // The answer can come before the maker's own report, and that may be lost.
  const origin = key === undefined ? undefined : readEventKey(header.eventKeys?.[taskId] ?? "", key);
  const maker = origin && run.find(origin.taskId, -1);
  if (maker) noteUrls(dag, maker, [taskId]);
  dag.audit(actor, "event.send", `Event for ${taskId}`, runId);
  if (instance.wait?.kind === "event") takeEvent(dag, instance);
  return true;
}
