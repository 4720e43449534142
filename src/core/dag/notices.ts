// What TaskObjects have yet to hear. A notice is stored by the commit that makes it true, and carried by consumers.
import { backoffMs, doubling } from "../../engine/kernel/time/backoff.ts";
import { circuitObjectName, poolObjectName } from "../../engine/kernel/names.ts";
import type { InstanceAddress, Notice, NoticeBatch, NoticeDelivery } from "../../contract/protocol.ts";
import { dueRange, firstTime, listJson, NEVER, putJson, sortable } from "../../engine/kernel/store.ts";
import type { Instance } from "./instance.ts";
import { channels, prefixes } from "./keys.ts";
import type { DagState } from "./state.ts";
import { runsOn } from "./transition.ts";

/** A delivery that is not acknowledged by then is handed to another consumer. */
const REDELIVER_MS = 5_000;
const BATCH_SIZE = 500;
const BATCHES_PER_DELIVERY = 20;
const DELIVERIES_PER_REPLY = 100;
const BACKSTOP = doubling(30_000, 3_600_000);

const addressOf = (instance: Instance): InstanceAddress => ({
  runId: instance.run.header.runId,
  taskId: instance.shape.id,
  mapIndex: instance.mapIndex,
  token: instance.token ?? 0,
});

/** Without a notice, the TaskObject is only called, which revives its alarm. */
export function notify(state: DagState, name: string, notice?: Notice): void {
  const notices = state.newNotices.get(name) ?? [];
  if (notice) notices.push(notice);
  state.newNotices.set(name, notices);
}

/** Frees whatever a circuit or a pool holds for an instance that no report has ended. */
export function releaseGuards(state: DagState, instance: Instance, graceUntilMs?: number): void {
  let { circuit, pool } = instance;
  const { spec } = instance;
  if (instance.isLeased && spec) {
    if (spec.circuit && !spec.circuit.split) circuit ??= circuitObjectName(state.dagId, spec.id, spec.circuit);
    if (spec.pool !== undefined) pool ??= poolObjectName(spec.pool);
  }
  for (const name of [circuit, pool]) {
    if (name !== undefined) notify(state, name, { ...addressOf(instance), graceUntilMs });
  }
  instance.circuit = instance.pool = undefined;
}

function keep(state: DagState, name: string, batch: NoticeBatch): void {
  const pending = state.notices.get(name) ?? { batches: [], dueAt: 0 };
  pending.batches.push(batch);
  pending.dueAt = state.now;
  state.notices.set(name, pending);
}

export function saveNotices(state: DagState): void {
  for (const [name, notices] of state.newNotices) {
    do {
      const batch = { seq: state.nextId(), notices: notices.splice(0, BATCH_SIZE) };
      putJson(state.store, prefixes.notices + sortable(batch.seq), { name, batch });
      keep(state, name, batch);
    } while (notices.length > 0);
  }
  state.newNotices.clear();
}

export function loadNotices(state: DagState): void {
  const all = { limit: NEVER };
  for (const [, row] of listJson<{ name: string; batch: NoticeBatch }>(state.store, {
    prefix: prefixes.notices,
    ...all,
  })) {
    keep(state, row.name, row.batch);
  }
  state.backstopDueAt = firstTime(state.store, prefixes.backstops);
}

export const pendingNotices = (state: DagState, name: string): NoticeBatch[] =>
  state.notices.get(name)?.batches.slice(0, BATCHES_PER_DELIVERY) ?? [];

export function acknowledge(state: DagState, name: string, seq: number): void {
  const pending = state.notices.get(name);
  if (!pending) return;
  const hadMore = pending.batches.length > BATCHES_PER_DELIVERY;
  while ((pending.batches[0]?.seq ?? NEVER) <= seq) {
    state.store.delete(prefixes.notices + sortable(pending.batches.shift()?.seq ?? 0));
  }
  if (pending.batches.length === 0) state.notices.delete(name);
  else if (hadMore) pending.dueAt = state.now;
}

/** Those that are due; and for a consumer that is about to ask a guard, also those that another is still carrying. */
export function takeDeliveries(state: DagState, asksGuards: boolean): NoticeDelivery[] {
  const deliveries: NoticeDelivery[] = [];
  for (const [name, pending] of state.notices) {
    if (deliveries.length === DELIVERIES_PER_REPLY) break;
    const due = pending.dueAt <= state.now;
    if (due) pending.dueAt = state.now + REDELIVER_MS;
    if (due || asksGuards) deliveries.push({ name, batches: pendingNotices(state, name), due });
  }
  return deliveries;
}

export function noticesDueAt(state: DagState): number {
  let at = NEVER;
  for (const { dueAt } of state.notices.values()) at = Math.min(at, dueAt);
  return at;
}

const BEHIND = "behind";
const backstopMark = (name: string): string => `backstopped/${name}`;

function setBackstop(state: DagState, name: string, round: number): void {
  const at = state.now + backoffMs(BACKSTOP, round);
  putJson(state.store, `${prefixes.backstops}${sortable(at)}/${name}`, { name, round });
  state.backstopDueAt = Math.min(state.backstopDueAt, at);
}

/** While anything is parked on a TaskObject, it is called now and then, in case its alarm was dropped. */
export function ensureBackstop(state: DagState, name: string): void {
  if (state.store.get(backstopMark(name)) !== undefined) return;
  state.store.put(backstopMark(name), "");
  setBackstop(state, name, 0);
}

/** The same for a TaskObject that owes history or an alert. The answer to each call says whether it still does. */
export function watchUntilCaughtUp(state: DagState, name: string): void {
  ensureBackstop(state, name);
  if (state.store.get(backstopMark(name)) !== BEHIND) state.store.put(backstopMark(name), BEHIND);
}

/** Returns the TaskObjects whose backstop was due. */
export function fireBackstops(state: DagState): string[] {
  if (state.backstopDueAt > state.now) return [];
  const due = listJson<{ name: string; round: number }>(state.store, dueRange(prefixes.backstops, state.now, 200));
  for (const [key, { name, round }] of due) {
    state.store.delete(key);
    const wasBehind = state.store.get(backstopMark(name)) === BEHIND;
    if (wasBehind) state.store.put(backstopMark(name), "");
    if (!wasBehind && runsOn(state, channels.guard(name), 1).length === 0) state.store.delete(backstopMark(name));
    else {
      notify(state, name);
      setBackstop(state, name, round + 1);
    }
  }
  state.backstopDueAt = firstTime(state.store, prefixes.backstops);
  return due.map(([, { name }]) => name);
}
