// What a task instance was doing at each moment, worked out from its tries and reschedules.
import type { Reschedule, TaskInstance, TaskState, Try } from "bide/client";
import { isTaskFinished } from "../../contract/states.ts";
import { itemsWaitIn } from "../format/states.ts";

export type SpanKind = "running" | "retry" | "reschedule" | "circuit" | "waiting";

export interface Span {
  kind: SpanKind;
  fromMs: number;
  toMs: number;
  /** For the last execution of a try that has ended: how it ended. */
  outcome?: TaskState;
  reason?: string | null;
}

export interface InstanceHistory {
  instance: TaskInstance;
  /** False for a sleep or an event, which only waits. */
  executes: boolean;
  earlierTries: Try[];
  /** Oldest first. */
  reschedules: Reschedule[];
  /** For a mapped task: when one of its items was last rescheduled, or failed. */
  itemParkedAt?: string;
}

type Attempt = Pick<Try, "tryNumber" | "state" | "startedAt" | "endedAt" | "retryReason">;

const parked = new Set<TaskState>(["waiting", "up_for_reschedule", "queued"]);
const toMs = (time: string | null, otherwise: number): number => (time === null ? otherwise : Date.parse(time));

function spansOfTry(attempt: Attempt, reschedules: Reschedule[], executes: boolean, nowMs: number): Span[] {
  const endMs = toMs(attempt.endedAt, nowMs);
  const stillParked = attempt.endedAt === null && parked.has(attempt.state);
  const spans = reschedules.flatMap((reschedule, index): Span[] => {
    const parkedMs = Date.parse(reschedule.rescheduledAt);
    // Only a later record tells when the wait really ended. Without one, it is taken to have ended as planned.
    const laterStarts = [reschedules[index + 1]?.startedAt, attempt.startedAt]
      .flatMap((time) => (time ? [Date.parse(time)] : []))
      .filter((ms) => ms > parkedMs);
    const plannedMs = stillParked ? endMs : toMs(reschedule.wakeAt, endMs);
    const wait = {
      fromMs: parkedMs,
      toMs: Math.min(endMs, ...(laterStarts.length > 0 ? laterStarts : [plannedMs])),
      reason: reschedule.reason,
    };
    if (reschedule.source === "circuit") return [{ kind: "circuit", ...wait }];
    return [
      { kind: "running", fromMs: Date.parse(reschedule.startedAt), toMs: parkedMs },
      { kind: "reschedule", ...wait },
    ];
  });
  if (attempt.startedAt === null || (stillParked && spans.length > 0)) return spans;
  const fromMs = Math.max(Date.parse(attempt.startedAt), spans.at(-1)?.toMs ?? 0);
  const kind = executes && !stillParked ? "running" : "waiting";
  return [
    ...spans,
    { kind, fromMs, toMs: Math.max(fromMs, endMs), outcome: attempt.endedAt === null ? undefined : attempt.state },
  ];
}

function attemptsOf({ instance, earlierTries, reschedules }: InstanceHistory): Attempt[] {
  const attempts: Attempt[] = [...earlierTries];
  const isRecorded = earlierTries.some(({ tryNumber }) => tryNumber === instance.tryNumber);
  if (instance.startedAt !== null && !isRecorded) attempts.push(instance);
  // A circuit can hold an instance before the try that it waits to make has begun.
  const tryNumber = reschedules.at(-1)?.tryNumber ?? 0;
  if (tryNumber > instance.tryNumber) {
    const endedAt = isTaskFinished(instance.state) ? instance.endedAt : null;
    attempts.push({ tryNumber, state: instance.state, startedAt: null, endedAt, retryReason: null });
  }
  return attempts;
}

const itemWaits: Partial<Record<TaskState, SpanKind>> = { up_for_retry: "retry", up_for_reschedule: "reschedule" };

/** A mapped task whose items all wait: at work until the last of them was parked, if history knows when that was. */
function spansOfWaitingMap({ instance, itemParkedAt }: InstanceHistory, state: TaskState, nowMs: number): Span[] {
  const { startedAt, waitingOn } = instance;
  const fromMs = toMs(startedAt, nowMs);
  const parkedMs = Math.min(nowMs, Math.max(fromMs, toMs(itemParkedAt ?? null, fromMs)));
  const kind = waitingOn?.kind === "circuit" ? "circuit" : (itemWaits[state] ?? "waiting");
  const wait: Span = { kind, fromMs: parkedMs, toMs: nowMs, reason: waitingOn?.reason };
  return parkedMs > fromMs ? [{ kind: "running", fromMs, toMs: parkedMs }, wait] : [wait];
}

export function spansOf(history: InstanceHistory, nowMs: number): Span[] {
  const { instance, executes, reschedules } = history;
  const itemState = itemsWaitIn(instance);
  if (itemState) return spansOfWaitingMap(history, itemState, nowMs);
  const attempts = attemptsOf(history);
  const tries = attempts.map((attempt) =>
    spansOfTry(
      attempt,
      reschedules.filter(({ tryNumber }) => tryNumber === attempt.tryNumber),
      executes,
      nowMs,
    ),
  );
  const lastMs = isTaskFinished(instance.state) ? toMs(instance.endedAt, 0) : instance.state === "pending" ? 0 : nowMs;
  return attempts.flatMap(({ state, endedAt, retryReason }, index): Span[] => {
    const spans = tries[index] ?? [];
    const wait = { fromMs: toMs(endedAt, Infinity), toMs: tries[index + 1]?.[0]?.fromMs ?? lastMs };
    const retried = (state === "failed" || state === "up_for_retry") && wait.toMs > wait.fromMs;
    return retried ? [...spans, { kind: "retry", ...wait, reason: retryReason }] : spans;
  });
}
