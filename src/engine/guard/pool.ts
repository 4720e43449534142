// Slots and the rate limit of a pool. They apply to each of its keys on its own, and once to the tasks that name none.
import type { Admission, AdmitRequest } from "../../contract/guard-protocol.ts";
import type { Notice } from "../../contract/protocol.ts";
import type { PoolSpec } from "../../contract/spec.ts";
import { NEVER } from "../kernel/storage/store.ts";
import { formatDuration } from "../kernel/time/duration.ts";
import { show } from "../kernel/values/show.ts";
import { plural } from "../kernel/values/text.ts";
import { callerOf, type Caller } from "./caller.ts";
import { RESERVATION_MS } from "./circuit.ts";
import { placeOf } from "./line.ts";
import type { Share, Usage } from "./shares.ts";
import type { GuardState, Pool } from "./state.ts";

/** Starts are counted in this many groups a period, and each counts until its group's end. */
const RATE_GROUPS = 100;

export const sizeOf = (pool: Pool): number => pool.resizedTo ?? pool.spec.slots;
export const poolNameOf = (state: GuardState): string => state.name.slice(state.name.indexOf("/") + 1);

export function configurePool(state: GuardState, spec: PoolSpec): Pool {
  const pool = state.pool ?? state.addPool({ spec, starts: [] });
  if (pool.spec.slots !== spec.slots) pool.resizedTo = undefined;
  if (JSON.stringify(pool.spec) !== JSON.stringify(spec)) state.shares.lookAtAll();
  pool.spec = spec;
  return pool;
}

export const shareOf = (state: GuardState, pool: Pool, key: string | undefined): Share =>
  key === undefined ? { key, usage: pool, line: state.line } : state.shares.get(key);

const recentStarts = ({ now }: GuardState, { usage }: Share): Usage["starts"] =>
  usage.starts.filter(([until]) => until > now);

function startsLeft(state: GuardState, { spec: { rateLimit } }: Pool, share: Share): number {
  if (!rateLimit) return NEVER;
  let left = recentStarts(state, share).reduce((rest, [, count]) => rest - count, rateLimit.limit);
  for (const { reserved } of state.holders.of(share.key)) if (reserved) left--;
  return left;
}

function countStart(state: GuardState, pool: Pool, share: Share): void {
  const perMs = pool.spec.rateLimit?.perMs;
  if (perMs === undefined) return;
  const groupMs = Math.ceil(perMs / RATE_GROUPS);
  const until = Math.ceil((state.now + perMs) / groupMs) * groupMs;
  const starts = (share.usage.starts = recentStarts(state, share));
  const last = starts.at(-1);
  if (last?.[0] === until) last[1]++;
  else starts.push([until, 1]);
}

export const heldBackUntil = ({ now }: GuardState, { usage: { heldUntil = 0 } }: Share): number | undefined =>
  heldUntil > now ? heldUntil : undefined;

const vacancies = (state: GuardState, pool: Pool, share: Share): number =>
  heldBackUntil(state, share)
    ? 0
    : Math.min(sizeOf(pool) - state.holders.of(share.key).size, startsLeft(state, pool, share));

function explainWait(state: GuardState, pool: Pool, share: Share): Admission {
  const subject = `The pool "${poolNameOf(state)}"${share.key === undefined ? "" : `, for the key ${show(share.key)},`}`;
  const { rateLimit } = pool.spec;
  const untilMs = heldBackUntil(state, share);
  if (untilMs) return { type: "park", reason: `${subject} is held back by a reschedule.`, untilMs };
  if (!rateLimit || state.holders.of(share.key).size >= sizeOf(pool)) {
    return { type: "park", reason: `${subject} has none of its ${plural(sizeOf(pool), "slot")} free.` };
  }
  const rate = `${plural(rateLimit.limit, "start")} in ${formatDuration(rateLimit.perMs)}`;
  return {
    type: "park",
    reason: `${subject} is at its rate limit of ${rate}.`,
    untilMs: recentStarts(state, share)[0]?.[0],
  };
}

/** Only a request names its key. Otherwise the pool knows it by what the instance has. */
function sharesUsedBy(state: GuardState, pool: Pool, caller: Caller): Share[] {
  const had = [state.holders.slotOf(caller), state.holders.reservationOf(caller), placeOf(state.store, caller)];
  return [...new Set(had.flatMap((each) => (each ? [each.poolKey] : [])))].map((key) => shareOf(state, pool, key));
}

export function admitToPool(state: GuardState, pool: Pool, dagId: string, request: AdmitRequest): Admission {
  const { holders, now } = state;
  const { poolKey, renews, holdMs } = request;
  const caller = callerOf(dagId, request);
  const share = shareOf(state, pool, poolKey);
  const [slot, reservation] = [holders.slotOf(caller), holders.reservationOf(caller)];
  if (slot && renews) holders.hold({ ...slot, expiresAt: now + holdMs });
  // Asking again means that the first answer was lost. The task starts only now, so the rate limit must allow it now.
  if (!slot || (!renews && pool.spec.rateLimit)) {
    // A deploy may have changed its key since it was parked.
    for (const other of sharesUsedBy(state, pool, caller))
      if (other.key !== poolKey && !other.line.leave(caller)) return explainWait(state, pool, other);
    holders.free(slot);
    holders.free(reservation);
    const isNext = slot ?? ((reservation && reservation.poolKey === poolKey) || share.line.length === 0);
    if (!isNext || vacancies(state, pool, share) <= 0) {
      share.line.join(dagId, request, request.priority);
      return explainWait(state, pool, share);
    }
    share.line.leave(caller);
    holders.hold({ ...caller, poolKey, since: now, expiresAt: now + holdMs });
    countStart(state, pool, share);
  }
  // A DagObject does not know which of its waiters have this key.
  const mayHandOver = !pool.spec.rateLimit && poolKey === undefined;
  return {
    type: "pass",
    epoch: 0,
    probe: false,
    ownAreNext: (mayHandOver && share.line.first()?.dagId === dagId) || undefined,
  };
}

export function noticeToPool(state: GuardState, pool: Pool, dagId: string, notice: Notice): void {
  const { holders } = state;
  const caller = callerOf(dagId, notice);
  const slot = holders.slotOf(caller);
  for (const { line } of sharesUsedBy(state, pool, caller)) line.leave(caller);
  holders.free(holders.reservationOf(caller));
  if (slot && notice.graceUntilMs !== undefined) {
    holders.hold({ ...slot, expiresAt: Math.min(slot.expiresAt, notice.graceUntilMs) });
  } else holders.free(slot);
  const share = shareOf(state, pool, notice.poolKey);
  if ((notice.holdUntilMs ?? 0) > Math.max(share.usage.heldUntil ?? 0, state.now))
    share.usage.heldUntil = notice.holdUntilMs;
  const successor = notice.successor && callerOf(dagId, notice.successor);
  if (successor && vacancies(state, pool, share) > 0 && share.line.isAsGoodAsFirst(successor))
    reserve(state, share, successor);
}

function reserve({ holders, now }: GuardState, { key, line }: Share, caller: Caller): void {
  line.leave(caller);
  holders.hold({ ...caller, poolKey: key, since: now, expiresAt: now + RESERVATION_MS, reserved: true });
}

/** Sets free slots aside for those next in line. Returns when to look again. */
function tendShare(state: GuardState, pool: Pool, share: Share): number {
  const { holders, passedOver } = state;
  const { line, key } = share;
  for (const holder of passedOver.size > 0 ? [...holders.of(key)] : [])
    if (holder.reserved && passedOver.has(holder.dagId) && line.next()) holders.free(holder);
  for (let left = line.length && vacancies(state, pool, share), waiter; left > 0 && (waiter = line.next()); left--) {
    const caller = callerOf(waiter.dagId, waiter);
    reserve(state, share, caller);
    state.outgoing.wakeNow(caller);
  }
  if (line.length === 0) return NEVER;
  let at = startsLeft(state, pool, share) > 0 ? NEVER : (recentStarts(state, share)[0]?.[0] ?? NEVER);
  for (const { expiresAt } of holders.of(key)) at = Math.min(at, expiresAt);
  return heldBackUntil(state, share) ?? at;
}

export function tendPool(state: GuardState, pool: Pool): number {
  state.holders.expire();
  const tend = (share: Share): number => tendShare(state, pool, share);
  return Math.min(tend(shareOf(state, pool, undefined)), state.shares.settle(tend));
}
