// What a task instance was doing at each moment, worked out from its tries and reschedules.
import type { Reschedule, TaskInstance, TaskState, Try } from "bide/client";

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

export function spansOf({ instance, executes, earlierTries, reschedules }: InstanceHistory, nowMs: number): Span[] {
  const attempts: Attempt[] = [...earlierTries.filter(({ tryNumber }) => tryNumber !== instance.tryNumber), instance];
  const tries = attempts.map((attempt) => {
    // A circuit can hold an instance before the try that it belongs to has a number.
    const own = reschedules.filter(
      ({ tryNumber }) => tryNumber === attempt.tryNumber || (attempt === instance && tryNumber > attempt.tryNumber),
    );
    return spansOfTry(attempt, own, executes, nowMs);
  });
  return attempts.flatMap((attempt, index): Span[] => {
    const spans = tries[index] ?? [];
    if (attempt.state !== "up_for_retry" || attempt.endedAt === null) return spans;
    const untilMs = tries[index + 1]?.[0]?.fromMs ?? toMs(attempts[index + 1]?.endedAt ?? null, nowMs);
    return [
      ...spans,
      { kind: "retry", fromMs: Date.parse(attempt.endedAt), toMs: untilMs, reason: attempt.retryReason },
    ];
  });
}
