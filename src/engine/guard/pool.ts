// Slots and the rate limit of a pool. A slot is a lease: a notice frees it, or else its expiry.
import { formatDuration } from "../kernel/time/duration.ts";
import type { Admission, AdmitRequest, Notice } from "../../contract/protocol.ts";
import type { PoolSpec } from "../../contract/spec.ts";
import { NEVER, putJson } from "../kernel/store.ts";
import { iso, isoOrNull, plural } from "../kernel/values/text.ts";
import type { PoolView } from "../../contract/views/guards.ts";
import { RESERVATION_MS } from "./circuit.ts";
import { frontOfLine, joinLine, leaveLine } from "./line.ts";
import { callerOf, instanceKey, prefixes, type Caller, type GuardState, type Holder, type Pool } from "./state.ts";
import { wakeNow } from "./wakes.ts";

/** Starts are counted in this many groups a period, and each counts until its group's end. */
const RATE_GROUPS = 100;
const SHOWN = 100;

const reservationKey = (caller: Caller): string => `${prefixes.slot}${instanceKey(caller)}/reserved`;
const slotKey = (caller: Caller): string => `${prefixes.slot}${instanceKey(caller)}/${caller.token}`;
const sizeOf = (pool: Pool): number => pool.resizedTo ?? pool.spec.slots;
const nameOf = (state: GuardState): string => state.name.slice(state.name.indexOf("/") + 1);

export function configurePool(state: GuardState, spec: PoolSpec): Pool {
  const known = state.meta.pool;
  const pool = (state.meta.pool = known ?? { spec, starts: [] });
  if (known && JSON.stringify(known.spec) === JSON.stringify(spec)) return pool;
  if (pool.spec.slots !== spec.slots) pool.resizedTo = undefined;
  pool.spec = spec;
  state.metaChanged = true;
  return pool;
}

function hold(state: GuardState, key: string, holder: Holder): void {
  state.holders.set(key, holder);
  putJson(state.store, key, holder);
}

function free(state: GuardState, key: string): void {
  if (state.holders.delete(key)) state.store.delete(key);
}

/** Returns whether the caller had one. */
function dropReservation(state: GuardState, caller: Caller): boolean {
  const isOwn = (state.holders.get(reservationKey(caller))?.token ?? NEVER) <= caller.token;
  if (isOwn) free(state, reservationKey(caller));
  return isOwn;
}

function startsLeft(state: GuardState, pool: Pool): number {
  const { rateLimit } = pool.spec;
  if (!rateLimit) return NEVER;
  pool.starts = pool.starts.filter(([until]) => until > state.now);
  let left = pool.starts.reduce((rest, [, count]) => rest - count, rateLimit.limit);
  for (const { reserved } of state.holders.values()) if (reserved) left--;
  return left;
}

function countStart(state: GuardState, pool: Pool): void {
  const perMs = pool.spec.rateLimit?.perMs;
  if (perMs === undefined) return;
  const groupMs = Math.ceil(perMs / RATE_GROUPS);
  const until = Math.ceil((state.now + perMs) / groupMs) * groupMs;
  const last = pool.starts.at(-1);
  if (last?.[0] === until) last[1]++;
  else pool.starts.push([until, 1]);
  state.metaChanged = true;
}

const isHeld = (state: GuardState, pool: Pool): boolean => (pool.heldUntil ?? 0) > state.now;

const vacancies = (state: GuardState, pool: Pool): number =>
  isHeld(state, pool) ? 0 : Math.min(sizeOf(pool) - state.holders.size, startsLeft(state, pool));

function explainWait(state: GuardState, pool: Pool): Admission {
  const subject = `The pool "${nameOf(state)}"`;
  const { rateLimit } = pool.spec;
  if (isHeld(state, pool))
    return { type: "park", reason: `${subject} is held back by a reschedule.`, untilMs: pool.heldUntil };
  if (!rateLimit || state.holders.size >= sizeOf(pool)) {
    return { type: "park", reason: `${subject} has none of its ${plural(sizeOf(pool), "slot")} free.` };
  }
  const rate = `${plural(rateLimit.limit, "start")} in ${formatDuration(rateLimit.perMs)}`;
  return { type: "park", reason: `${subject} is at its rate limit of ${rate}.`, untilMs: pool.starts[0]?.[0] };
}

export function admitToPool(state: GuardState, pool: Pool, dagId: string, request: AdmitRequest): Admission {
  const caller = callerOf(dagId, request);
  // Asking again means that the first answer was lost. The task starts only now, so the rate limit must allow it now.
  const asksAgain = pool.spec.rateLimit !== undefined && state.holders.has(slotKey(caller));
  if (asksAgain) free(state, slotKey(caller));
  if (!state.holders.has(slotKey(caller))) {
    const isNext = asksAgain || dropReservation(state, caller) || state.meta.waiting === 0;
    if (!isNext || vacancies(state, pool) <= 0) {
      joinLine(state, dagId, request, request.priority);
      return explainWait(state, pool);
    }
    leaveLine(state, caller);
    hold(state, slotKey(caller), { ...caller, since: state.now, expiresAt: state.now + request.holdMs });
    countStart(state, pool);
  }
  return { type: "pass", epoch: 0, probe: false };
}

export function noticeToPool(state: GuardState, pool: Pool, dagId: string, notice: Notice): void {
  const caller = callerOf(dagId, notice);
  const holder = state.holders.get(slotKey(caller));
  leaveLine(state, caller);
  dropReservation(state, caller);
  if (holder && notice.graceUntilMs !== undefined) {
    hold(state, slotKey(caller), { ...holder, expiresAt: Math.min(holder.expiresAt, notice.graceUntilMs) });
  } else free(state, slotKey(caller));
  if ((notice.holdUntilMs ?? 0) > Math.max(pool.heldUntil ?? 0, state.now)) {
    pool.heldUntil = notice.holdUntilMs;
    state.metaChanged = true;
  }
}

export function expireSlots(state: GuardState): void {
  for (const [key, { expiresAt }] of state.holders) if (expiresAt <= state.now) free(state, key);
}

/** Sets free slots aside for those next in line. Returns when to look again. */
export function tendPool(state: GuardState, pool: Pool): number {
  expireSlots(state);
  for (const waiter of frontOfLine(state, vacancies(state, pool))) {
    const caller = callerOf(waiter.dagId, waiter);
    leaveLine(state, caller);
    wakeNow(state, caller);
    hold(state, reservationKey(caller), {
      ...caller,
      since: state.now,
      expiresAt: state.now + RESERVATION_MS,
      reserved: true,
    });
  }
  if (state.meta.waiting === 0) return NEVER;
  if (isHeld(state, pool)) return pool.heldUntil ?? NEVER;
  let at = startsLeft(state, pool) > 0 ? NEVER : (pool.starts[0]?.[0] ?? NEVER);
  for (const { expiresAt } of state.holders.values()) at = Math.min(at, expiresAt);
  return at;
}

export function describePool(state: GuardState, pool: Pool): PoolView {
  const { rateLimit, slots } = pool.spec;
  const user = ({
    dagId,
    runId,
    taskId,
    mapIndex,
    since,
  }: Caller & { since: number }): PoolView["holders"][number] => ({
    dagId,
    runId,
    taskId,
    mapIndex,
    since: iso(since),
  });
  return {
    name: nameOf(state),
    slots: sizeOf(pool),
    definedSlots: slots,
    used: state.holders.size,
    waiting: state.meta.waiting,
    rateLimit: rateLimit ? { limit: rateLimit.limit, per: formatDuration(rateLimit.perMs) } : null,
    heldUntil: isHeld(state, pool) ? isoOrNull(pool.heldUntil) : null,
    holders: [...state.holders.values()].slice(0, SHOWN).map(user),
    waiters: frontOfLine(state, SHOWN).map((waiter) => ({ ...user(waiter), priority: waiter.priority })),
  };
}
