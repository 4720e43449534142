// Slots and the rate limit of a pool.
import type { Admission, AdmitRequest } from "../../contract/guard-protocol.ts";
import type { Notice } from "../../contract/protocol.ts";
import type { PoolSpec } from "../../contract/spec.ts";
import type { PoolView } from "../../contract/views/guards.ts";
import { NEVER } from "../kernel/storage/store.ts";
import { formatDuration } from "../kernel/time/duration.ts";
import { iso, isoOrNull, plural } from "../kernel/values/text.ts";
import { callerOf, type Caller } from "./caller.ts";
import { RESERVATION_MS } from "./circuit.ts";
import type { GuardState, Pool } from "./state.ts";

/** Starts are counted in this many groups a period, and each counts until its group's end. */
const RATE_GROUPS = 100;
const SHOWN = 100;

const sizeOf = (pool: Pool): number => pool.resizedTo ?? pool.spec.slots;
const nameOf = (state: GuardState): string => state.name.slice(state.name.indexOf("/") + 1);

export function configurePool(state: GuardState, spec: PoolSpec): Pool {
  const pool = state.pool ?? state.addPool({ spec, starts: [] });
  if (pool.spec.slots !== spec.slots) pool.resizedTo = undefined;
  pool.spec = spec;
  return pool;
}

const recentStarts = ({ now }: GuardState, { starts }: Pool): Pool["starts"] => starts.filter(([until]) => until > now);

function startsLeft(state: GuardState, pool: Pool): number {
  const { rateLimit } = pool.spec;
  if (!rateLimit) return NEVER;
  let left = recentStarts(state, pool).reduce((rest, [, count]) => rest - count, rateLimit.limit);
  for (const { reserved } of state.holders.all()) if (reserved) left--;
  return left;
}

function countStart(state: GuardState, pool: Pool): void {
  const perMs = pool.spec.rateLimit?.perMs;
  if (perMs === undefined) return;
  const groupMs = Math.ceil(perMs / RATE_GROUPS);
  const until = Math.ceil((state.now + perMs) / groupMs) * groupMs;
  pool.starts = recentStarts(state, pool);
  const last = pool.starts.at(-1);
  if (last?.[0] === until) last[1]++;
  else pool.starts.push([until, 1]);
}

const isHeld = (state: GuardState, pool: Pool): boolean => (pool.heldUntil ?? 0) > state.now;

const vacancies = (state: GuardState, pool: Pool): number =>
  isHeld(state, pool) ? 0 : Math.min(sizeOf(pool) - state.holders.count, startsLeft(state, pool));

function explainWait(state: GuardState, pool: Pool): Admission {
  const subject = `The pool "${nameOf(state)}"`;
  const { rateLimit } = pool.spec;
  if (isHeld(state, pool))
    return { type: "park", reason: `${subject} is held back by a reschedule.`, untilMs: pool.heldUntil };
  if (!rateLimit || state.holders.count >= sizeOf(pool)) {
    return { type: "park", reason: `${subject} has none of its ${plural(sizeOf(pool), "slot")} free.` };
  }
  const rate = `${plural(rateLimit.limit, "start")} in ${formatDuration(rateLimit.perMs)}`;
  return {
    type: "park",
    reason: `${subject} is at its rate limit of ${rate}.`,
    untilMs: recentStarts(state, pool)[0]?.[0],
  };
}

export function admitToPool(state: GuardState, pool: Pool, dagId: string, request: AdmitRequest): Admission {
  const caller = callerOf(dagId, request);
  const holder = request.renews && state.holders.slotOf(caller);
  if (holder) state.holders.hold({ ...holder, expiresAt: state.now + request.holdMs });
  // Asking again means that the first answer was lost. The task starts only now, so the rate limit must allow it now.
  const asksAgain = !holder && pool.spec.rateLimit !== undefined && state.holders.slotOf(caller);
  if (asksAgain) state.holders.free(caller);
  if (!state.holders.slotOf(caller)) {
    const isNext = asksAgain || state.holders.dropReservation(caller) || state.line.length === 0;
    if (!isNext || vacancies(state, pool) <= 0) {
      state.line.join(dagId, request, request.priority);
      return explainWait(state, pool);
    }
    state.line.leave(caller);
    state.holders.hold({ ...caller, since: state.now, expiresAt: state.now + request.holdMs });
    countStart(state, pool);
  }
  const ownAreNext = !pool.spec.rateLimit && state.line.front(1)[0]?.dagId === dagId ? true : undefined;
  return { type: "pass", epoch: 0, probe: false, ownAreNext };
}

export function noticeToPool(state: GuardState, pool: Pool, dagId: string, notice: Notice): void {
  const caller = callerOf(dagId, notice);
  const holder = state.holders.slotOf(caller);
  state.line.leave(caller);
  state.holders.dropReservation(caller);
  if (holder && notice.graceUntilMs !== undefined) {
    state.holders.hold({ ...holder, expiresAt: Math.min(holder.expiresAt, notice.graceUntilMs) });
  } else state.holders.free(caller);
  if ((notice.holdUntilMs ?? 0) > Math.max(pool.heldUntil ?? 0, state.now)) {
    pool.heldUntil = notice.holdUntilMs;
  }
  const successor = notice.successor && callerOf(dagId, notice.successor);
  if (successor && vacancies(state, pool) > 0 && state.line.isAsGoodAsFirst(successor)) reserve(state, successor);
}

function reserve(state: GuardState, caller: Caller): void {
  state.line.leave(caller);
  state.holders.hold({ ...caller, since: state.now, expiresAt: state.now + RESERVATION_MS, reserved: true });
}

/** Sets free slots aside for those next in line. Returns when to look again. */
export function tendPool(state: GuardState, pool: Pool): number {
  state.holders.expire();
  for (const holder of state.holders.all()) {
    const isWasted = holder.reserved && state.line.passesOver(holder.dagId) && state.line.next(1).length > 0;
    if (isWasted) state.holders.dropReservation(holder);
  }
  for (const waiter of state.line.next(vacancies(state, pool))) {
    const caller = callerOf(waiter.dagId, waiter);
    reserve(state, caller);
    state.outgoing.wakeNow(caller);
  }
  if (state.line.length === 0) return NEVER;
  if (isHeld(state, pool)) return pool.heldUntil ?? NEVER;
  let at = startsLeft(state, pool) > 0 ? NEVER : (recentStarts(state, pool)[0]?.[0] ?? NEVER);
  for (const { expiresAt } of state.holders.all()) at = Math.min(at, expiresAt);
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
    used: state.holders.count,
    waiting: state.line.length,
    rateLimit: rateLimit ? { limit: rateLimit.limit, per: formatDuration(rateLimit.perMs) } : null,
    heldUntil: isHeld(state, pool) ? isoOrNull(pool.heldUntil) : null,
    holders: [...state.holders.all()].slice(0, SHOWN).map(user),
    waiters: state.line.front(SHOWN).map((waiter) => ({ ...user(waiter), priority: waiter.priority })),
  };
}
