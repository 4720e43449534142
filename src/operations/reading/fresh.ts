// History follows the objects. A read that promises all that was done before it has history catch up first.
import { requireKnownDag } from "../inputs/names.ts";
import { historyTimedOut, type Service, waitAtMost } from "../service.ts";

const SYNC_LIMIT_MS = 1_200;
/** For the whole of a read that could not be made fresh, which leaves room to answer within 2 s. */
const STALE_ANSWER_LIMIT_MS = 1_800;

/** Whether history caught up in time. `sync` is an object's answer to `syncHistory`, which hangs when D1 does. */
export const caughtUp = (service: Service, sync: Promise<boolean>, limitMs = SYNC_LIMIT_MS): Promise<boolean> =>
  waitAtMost(service, limitMs, sync, () => false);

export async function syncDag(service: Service, dagId: string): Promise<boolean> {
  await requireKnownDag(service, dagId);
  return service.callDag(dagId, "syncHistory", null);
}

/** Reads after `sync`. If that fails or takes too long, it reads what there is and marks the answer `stale`. */
export async function readAfter<Result extends object>(
  service: Service,
  sync: Promise<boolean>,
  read: () => Promise<Result>,
): Promise<Result & { stale?: true }> {
  const deadlineMs = service.now() + STALE_ANSWER_LIMIT_MS;
  if (await caughtUp(service, sync)) return read();
  // A late timer must not leave the read no time at all.
  const leftMs = Math.max(deadlineMs - service.now(), STALE_ANSWER_LIMIT_MS - SYNC_LIMIT_MS);
  return { ...(await waitAtMost(service, leftMs, read(), historyTimedOut)), stale: true };
}

/** With no `dagId` there are too many objects to ask, so history is read as it stands. */
export const readFresh = <Result extends object>(
  service: Service,
  dagId: string | undefined,
  read: () => Promise<Result>,
): Promise<Result & { stale?: true }> =>
  dagId === undefined ? read() : readAfter(service, syncDag(service, dagId), read);
