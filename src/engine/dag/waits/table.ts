// Every kind of wait, one row each. The rules in tasks/move.ts, due.ts and wake.ts do what a row says, and know no kind by name.
import type { RescheduleGrant } from "../../../contract/protocol.ts";
import type { Suspension } from "../../../contract/steps.ts";
import type { WaitingOn } from "../../../contract/views/common.ts";
import { NEVER } from "../../kernel/storage/store.ts";
import { formatDuration } from "../../kernel/time/duration.ts";
import { plural } from "../../kernel/values/text.ts";
import { behindLive, channels } from "../model/channels.ts";
import { timedOut, type Ending, type WaitingTask } from "./timeouts.ts";

/** The TaskObject's alarm ends a reschedule. The DagObject does, this much later, if that never comes. */
const WAKE_BACKSTOP_MS = 15_000;
const POSTPONE_MS = 5_000;

/** A wait as it is stored. */
export interface Wait {
  kind: WaitKind;
  since: number;
  /** When the object acts by itself: the wait's end, its backstop or its timeout. NEVER if only its channel wakes it. */
  dueAt: number;
  channel?: string;
  /** For people: when it is expected to end, and when it ends for good. */
  until?: number;
  givesUpAt?: number;
  reason?: string;
  /** The step that waits. Its code goes on when the wait ends, or when an answer comes to any of its waits. */
  step?: string;
}

type Terms = Omit<Wait, "kind" | "since"> & { since?: number };

export interface WaitRow<Input> {
  state: "waiting" | "up_for_retry" | "up_for_reschedule";
  /** The `kind` in the API. */
  shownAs: WaitingOn["kind"];
  begin(task: WaitingTask, now: number, input: Input): Terms;
  /** A TaskObject's wake-up ends it. If it is cancelled, that object is told. */
  isWokenByGuard?: true;
  /** At `dueAt` it is queued again, unless this gives an ending. */
  whenDue?(task: WaitingTask, wait: Terms): Ending | undefined;
  explain(task: WaitingTask, wait: Terms): string;
}

const row = <Input = void>(rule: WaitRow<Input>): WaitRow<Input> => rule;

function because({ tries }: WaitingTask): string {
  const cause = tries.retryReason ?? tries.error?.message;
  return cause === undefined ? "." : `: ${cause}`;
}

const givenReason = (_task: WaitingTask, { reason }: Terms): string => reason ?? "";

const inLine = ({ isBackfill }: WaitingTask, channel: string): Terms => ({
  dueAt: NEVER,
  channel: isBackfill ? behindLive(channel) : channel,
});

const untilGranted = ({ tries, timeoutAt }: WaitingTask, now: number, grant: RescheduleGrant): Terms => ({
  since: tries.firstRescheduleAt ?? tries.startedAt ?? now,
  dueAt: Math.min(grant.wakeAtMs + WAKE_BACKSTOP_MS, timeoutAt),
  until: grant.wakeAtMs,
  givesUpAt: grant.timeoutAtMs,
});

/** A row that a step shares with the task of the same kind. The task ends with the wait, and the step's code goes on. */
const shared = (rule: WaitRow<void>): WaitRow<Suspension | undefined> => ({
  ...rule,
  begin: (task, now, suspension) => (suspension ? untilResumed(task, now, suspension) : rule.begin(task, now)),
  whenDue: (task, wait) => (wait.step === undefined ? rule.whenDue?.(task, wait) : undefined),
  explain: (task, wait) => wait.reason ?? rule.explain(task, wait),
});

const untilResumed = (task: WaitingTask, _now: number, { kind: _kind, ...terms }: Suspension): Terms => ({
  ...terms,
  dueAt: Math.min(terms.dueAt, task.timeoutAt),
});

interface Parking {
  name: string;
  reason: string;
  untilMs?: number;
}

export const waits = {
  retry: row<{ until: number }>({
    state: "up_for_retry",
    shownAs: "retry",
    begin: (_task, _now, { until }) => ({ dueAt: until, until }),
    explain: (task) => `Try ${task.tries.count} failed and will be retried${because(task)}`,
  }),
  reschedule: row<RescheduleGrant>({
    state: "up_for_reschedule",
    shownAs: "reschedule",
    begin: untilGranted,
    isWokenByGuard: true,
    explain: (task) => `Rescheduled ${plural(task.tries.reschedules, "time")} in this try${because(task)}`,
  }),
  sensor: row<RescheduleGrant>({
    state: "up_for_reschedule",
    shownAs: "sensor",
    begin: untilGranted,
    isWokenByGuard: true,
    explain: ({ tries }) => `Not yet, after ${plural(tries.pokes, "poke")}.`,
  }),
  sleep: shared({
    state: "waiting",
    shownAs: "sleep",
    begin: ({ spec }, now) => ({ dueAt: now + (spec?.waitMs ?? 0), until: now + (spec?.waitMs ?? 0) }),
    whenDue: () => ({ state: "success" }),
    explain: () => "It is sleeping.",
  }),
  event: shared({
    state: "waiting",
    shownAs: "event",
    begin({ spec }, now) {
      const dueAt = now + (spec?.waitMs ?? 0);
      return { dueAt, until: dueAt, givesUpAt: dueAt };
    },
    whenDue: timedOut,
    explain: () => "Its event has not come.",
  }),
  poll: row({ state: "waiting", shownAs: "sensor", begin: untilResumed, explain: givenReason }),
  run: row({ state: "waiting", shownAs: "run", begin: untilResumed, explain: givenReason }),
  stopping: row<{ until: number }>({
    state: "waiting",
    shownAs: "upstream",
    begin: (_task, _now, { until }) => ({ dueAt: until, until }),
    explain: () => "A task before it was stopped, and its code may still be running.",
  }),
  circuit: row<Parking>({
    state: "waiting",
    shownAs: "circuit",
    begin({ tries, spec, timeoutAt }, now, { name, reason, untilMs }) {
      const givesUpAt = (tries.firstParkedAt ?? now) + (spec?.circuit?.maxWaitMs ?? 0);
      return {
        dueAt: Math.min(givesUpAt, timeoutAt),
        channel: channels.guard(name),
        until: untilMs,
        givesUpAt,
        reason,
      };
    },
    isWokenByGuard: true,
    whenDue(task, { dueAt, reason }) {
      // An open circuit allows a sensor no last look.
      if (dueAt === task.timeoutAt) return timedOut(task);
      const message = `The circuit was still open after maxWait=${formatDuration(task.spec?.circuit?.maxWaitMs ?? 0)}.`;
      return { state: "failed", note: reason, outage: true, error: { name: "CircuitOpenError", message } };
    },
    explain: givenReason,
  }),
  pool: row<Parking>({
    state: "waiting",
    shownAs: "pool",
    begin: (_task, _now, { name, reason, untilMs }) => ({
      dueAt: NEVER,
      channel: channels.guard(name),
      until: untilMs,
      reason,
    }),
    isWokenByGuard: true,
    explain: givenReason,
  }),
  concurrency: row<Pick<Wait, "since" | "dueAt">>({
    state: "waiting",
    shownAs: "concurrency",
    begin: (task, _now, times) => ({ ...inLine(task, channels.concurrency(task.shape.id)), ...times }),
    explain: ({ spec }) => `The task is at its concurrency of ${spec?.concurrency}.`,
  }),
  past: row<{ runId: string }>({
    state: "waiting",
    shownAs: "past",
    begin: (_task, _now, { runId }) => ({ dueAt: NEVER, channel: channels.past, reason: runId }),
    explain: (_task, { reason }) => `It depends on the past, and has not succeeded in the run "${reason}".`,
  }),
  room: row({
    state: "waiting",
    shownAs: "worker",
    begin: (task) => inLine(task, channels.room),
    explain: () => "Earlier work is being worked off.",
  }),
  postponed: row<{ reason: string }>({
    state: "waiting",
    shownAs: "worker",
    begin: (_task, now, { reason }) => ({ dueAt: now + POSTPONE_MS, until: now + POSTPONE_MS, reason }),
    explain: givenReason,
  }),
};

export type WaitKind = keyof typeof waits;
export type WaitInput<Kind extends WaitKind> = (typeof waits)[Kind] extends WaitRow<infer Input> ? Input : never;
