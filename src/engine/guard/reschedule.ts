import type { RescheduleAnswer, RescheduleRequest } from "../../contract/guard-protocol.ts";
import { NEVER } from "../kernel/storage/store.ts";
import { formatDuration } from "../kernel/time/duration.ts";

/** Past this many, a reschedule with no `maxReschedules` waits at least a second, so that it cannot spin. */
const FREE_RESCHEDULES = 10;
const SPIN_FLOOR_MS = 1_000;

/** Grants a reschedule, or names the bound that it has reached. */
export function judgeReschedule(request: RescheduleRequest, now: number): RescheduleAnswer {
  const { committedCount: count, maxReschedules, timeoutMs, source } = request;
  if (maxReschedules !== undefined && count >= maxReschedules) return { limit: `maxReschedules=${maxReschedules}` };

  const timeoutAtMs = timeoutMs === undefined ? undefined : (request.firstAtMs ?? now) + timeoutMs;
  if (timeoutMs !== undefined && count > 0 && now >= (timeoutAtMs ?? NEVER)) {
    return { limit: `rescheduleTimeout=${formatDuration(timeoutMs)}` };
  }

  const couldSpin = source === "policy" && maxReschedules === undefined && count >= FREE_RESCHEDULES;
  const delayMs = Math.max(request.delayMs, couldSpin ? SPIN_FLOOR_MS : 0);
  const wakeAtMs = Math.min(now + delayMs, timeoutAtMs ?? NEVER, request.endsAtMs ?? NEVER);
  return { grant: { source, count: count + 1, atMs: now, wakeAtMs, timeoutAtMs } };
}
