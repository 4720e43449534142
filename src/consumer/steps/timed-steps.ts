// The steps that wait for a time, for a result, or for an event.
import type { StepWait } from "../../contract/steps.ts";
import {
  duration,
  kind,
  oneOf,
  optionsOf,
  positiveDuration,
  readOptions,
  zodSchema,
} from "../../define/options/kinds.ts";
import { checkEvent } from "../../define/params/check.ts";
import { outlineOf } from "../../define/params/outline.ts";
import type { StepContext } from "../../define/step-types.ts";
import { backoffOf } from "../../define/task/resolve.ts";
import { NEVER } from "../../engine/kernel/storage/store.ts";
import { backoffMs } from "../../engine/kernel/time/backoff.ts";
import { formatDuration } from "../../engine/kernel/time/duration.ts";
import { show } from "../../engine/kernel/values/show.ts";
import { messageOf } from "../../engine/kernel/values/thrown.ts";
import { parseMoment } from "../../engine/timetable/moment.ts";
import { isNotYet } from "./checks.ts";
import type { Begun, Pass } from "./pass.ts";
import type { Answer } from "./step-log.ts";

const USUAL_MAX_INTERVAL_MS = 3_600_000;

export const moment = kind<Date | string>(
  "a Date or an ISO time",
  (value) => typeof value === "string" || (value instanceof Date && !Number.isNaN(value.getTime())),
);

export const readMoment = (what: string, value: Date | string, timezone: string): number =>
  typeof value === "string" ? parseMoment(value, { what, timezone }) : value.getTime();

const pollOptions = optionsOf({
  interval: positiveDuration,
  timeout: positiveDuration,
  backoff: oneOf(["fixed", "exponential"]).optional(),
  maxInterval: positiveDuration.optional(),
});

const eventOptions = optionsOf({ timeout: positiveDuration, schema: zodSchema.optional() });

/** The wait as it is stored, or else a new one. Its terms hold from when it began, whatever today's code says. */
export function openWait(pass: Pass, begun: Begun, terms: () => Partial<StepWait>): StepWait {
  const stored = pass.log.waits.get(begun.name);
  if (stored) return stored;
  const wait = { ...begun, id: pass.host.lease.token, ...terms() };
  pass.log.putWait(wait);
  return wait;
}

export function timeOut(pass: Pass, wait: StepWait, what: string): void {
  const timeout = formatDuration((wait.timeoutAt ?? 0) - wait.startedAt);
  const message = `The step ${show(wait.name)} ${what} within its timeout of ${timeout}.`;
  pass.settle(wait, undefined, { name: "TimeoutError", message });
}

export function sleep(pass: Pass, begun: Begun, given: unknown, timezone: string): void {
  const isMoment = given instanceof Date || (typeof given === "string" && /^\s*\d{4}[-/]/.test(given));
  const wait = openWait(pass, begun, () => ({
    until: isMoment
      ? readMoment("The time", readOptions("step.sleep()", moment, given), timezone)
      : begun.startedAt + readOptions("step.sleep()", duration, given),
  }));
  pass.waits.add(wait, () => pass.settle(wait, undefined));
}

export function poll(pass: Pass, begun: Begun, code: (context: StepContext) => unknown, options: unknown): void {
  const { interval, timeout, backoff, maxInterval } = readOptions("step.poll()", pollOptions, options, ["options"]);
  const delays = backoffOf(interval, backoff, maxInterval, USUAL_MAX_INTERVAL_MS);
  const waitFor = (wait: StepWait): void => pass.waits.add(wait, () => look(wait));

  function look(wait: StepWait): void {
    const { pokes = 0, timeoutAt = NEVER } = wait;
    const isLast = pass.now >= timeoutAt;
    pass.run(wait, code, (value) => {
      if (!isNotYet(value)) return pass.store(wait, value);
      if (isLast) return timeOut(pass, wait, "had no result");
      const next = { ...wait, pokes: pokes + 1, until: Math.min(pass.now + backoffMs(delays, pokes), timeoutAt) };
      pass.log.putWait(next);
      waitFor(next);
    });
  }
  const stored = pass.log.waits.get(begun.name);
  if (stored) waitFor(stored);
  else look({ ...begun, id: pass.host.lease.token, timeoutAt: begun.startedAt + timeout });
}

export function waitForEvent(pass: Pass, begun: Begun, options: unknown): void {
  const { timeout, schema } = readOptions("step.waitForEvent()", eventOptions, options, ["options"]);
  const wait = openWait(pass, begun, () => ({
    timeoutAt: begun.startedAt + timeout,
    schema: schema && outlineOf(schema),
  }));

  function take(answer: Answer | undefined): void {
    if (!answer) return timeOut(pass, wait, "had no event");
    try {
      pass.settle(wait, checkEvent(schema, JSON.parse(answer[1] ?? "null"), `step ${show(wait.name)}`));
    } catch (error) {
      pass.host.context.log.warn(
        `An event from ${answer[0].sentBy} was dropped, and the wait goes on. ${messageOf(error)}`,
      );
      pass.log.dropUnfit(wait.name);
      pass.waits.add(wait, take);
    }
  }
  pass.waits.add(wait, take);
}
