import type { PoolView } from "../../contract/views/guards.ts";
import { formatDuration } from "../kernel/time/duration.ts";
import { iso, isoOrNull } from "../kernel/values/text.ts";
import type { Caller } from "./caller.ts";
import { heldBackUntil, poolNameOf, shareOf, sizeOf } from "./pool.ts";
import type { GuardState, Pool } from "./state.ts";

const SHOWN = 100;

type User = PoolView["holders"][number];

const describeUser = ({ dagId, runId, taskId, mapIndex, since }: Caller & { since: number }): User => ({
  dagId,
  runId,
  taskId,
  mapIndex,
  since: iso(since),
});

function describeKeys(state: GuardState): PoolView["keys"] {
  const busy = state.holders
    .poolKeys()
    .filter((key) => key !== undefined)
    .take(SHOWN);
  return [...new Set([...state.shares.keys(SHOWN), ...busy])].slice(0, SHOWN).map((key) => {
    const share = state.shares.get(key);
    return {
      key,
      used: state.holders.of(key).size,
      waiting: share.line.length,
      heldUntil: isoOrNull(heldBackUntil(state, share)),
    };
  });
}

export function describePool(state: GuardState, pool: Pool, key?: string): PoolView {
  const { rateLimit, slots } = pool.spec;
  const [share, holders] = [shareOf(state, pool, key), state.holders.of(key)];
  return {
    name: poolNameOf(state),
    key: key ?? null,
    slots: sizeOf(pool),
    definedSlots: slots,
    used: holders.size,
    waiting: share.line.length,
    rateLimit: rateLimit ? { limit: rateLimit.limit, per: formatDuration(rateLimit.perMs) } : null,
    heldUntil: isoOrNull(heldBackUntil(state, share)),
    holders: holders.values().take(SHOWN).map(describeUser).toArray(),
    waiters: share.line.front(SHOWN).map((waiter) => ({ ...describeUser(waiter), priority: waiter.priority })),
    keys: key === undefined ? describeKeys(state) : [],
  };
}
