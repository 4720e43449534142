import type { Reschedule, TaskInstance, Try } from "bide/client";
import { expect, test } from "vitest";
import { spansOf } from "../../../src/dashboard/timeline/spans.ts";

const at = (second: number | null) => (second === null ? null : new Date(second * 1000).toISOString());

const attempt = (tryNumber: number, state: string, from: number | null, to: number | null) =>
  ({ tryNumber, state, startedAt: at(from), endedAt: at(to), retryReason: null }) as Try & TaskInstance;

const reschedule = (tryNumber: number, source: string, from: number, parked: number, wake: number | null) =>
  ({ tryNumber, source, startedAt: at(from), rescheduledAt: at(parked), wakeAt: at(wake) }) as Reschedule;

const NOW = 100;

function bars(instance: TaskInstance, earlierTries: Try[] = [], reschedules: Reschedule[] = [], executes = true) {
  const spans = spansOf({ instance, earlierTries, reschedules, executes }, NOW * 1000);
  return spans.map(({ kind, fromMs, toMs }) => `${kind} ${fromMs / 1000}-${toMs / 1000}`).join(", ");
}

test("a task that has not started has no bar, and a running one reaches to now", () => {
  expect(bars(attempt(0, "pending", null, null))).toBe("");
  expect(bars(attempt(1, "running", 10, null))).toBe("running 10-100");
});

test("the wait for a retry lies between two tries, or lasts until now", () => {
  const first = attempt(1, "failed", 0, 2);
  expect(bars(attempt(2, "success", 30, 31), [first])).toBe("running 0-2, retry 2-30, running 30-31");
  expect(bars(attempt(1, "up_for_retry", 0, 2), [first])).toBe("running 0-2, retry 2-100");
  expect(bars(attempt(1, "up_for_retry", 0, 2))).toBe("running 0-2, retry 2-100");
  expect(bars(attempt(1, "cancelled", 0, 9), [first])).toBe("running 0-2, retry 2-9");
});

test("nothing follows a final failure, or a try that was cleared", () => {
  expect(bars(attempt(1, "failed", 0, 2))).toBe("running 0-2");
  expect(bars(attempt(1, "pending", null, null), [attempt(1, "failed", 0, 2)])).toBe("running 0-2");
  expect(bars(attempt(2, "success", 50, 51), [attempt(1, "success", 0, 2)])).toBe("running 0-2, running 50-51");
});

test("reschedules split one try into executions and waits", () => {
  const reschedules = [reschedule(1, "policy", 0, 1, 10), reschedule(1, "policy", 12, 13, 22)];
  const start = "running 0-1, reschedule 1-12, running 12-13";
  expect(bars(attempt(1, "success", 0, 25), [], reschedules)).toBe(`${start}, reschedule 13-22, running 22-25`);
  expect(bars(attempt(1, "up_for_reschedule", 0, null), [], reschedules)).toBe(`${start}, reschedule 13-100`);
});

test("a circuit holds a task until its try really starts, however long the hold was to last", () => {
  const held = [reschedule(1, "circuit", 5, 5, 9000)];
  expect(bars(attempt(0, "waiting", null, null), [], held)).toBe("circuit 5-100");
  expect(bars(attempt(1, "success", 40, 41), [], held)).toBe("circuit 5-40, running 40-41");
  expect(bars(attempt(0, "failed", null, 60), [], held)).toBe("circuit 5-60");
});

test("a retry can meet an open circuit", () => {
  expect(
    bars(attempt(1, "waiting", 0, 2), [attempt(1, "failed", 0, 2)], [reschedule(2, "circuit", 30, 30, null)]),
  ).toBe("running 0-2, retry 2-30, circuit 30-100");
});

test("a map whose items all wait is drawn as waiting, from when the last was parked", () => {
  const map = (itemCounts: object) => ({ ...attempt(1, "running", 10, null), itemCounts });
  const history = { executes: true, earlierTries: [], reschedules: [], itemParkedAt: at(30)! };
  expect(spansOf({ ...history, instance: map({ success: 1, up_for_retry: 2 }) }, NOW * 1000)).toMatchObject([
    { kind: "running", fromMs: 10_000, toMs: 30_000 },
    { kind: "retry", fromMs: 30_000, toMs: 100_000 },
  ]);
  expect(bars(map({ waiting: 2 }))).toBe("waiting 10-100");
  expect(bars(map({ waiting: 2, running: 1 }))).toBe("running 10-100");
});

test("a sleep or an event only waits", () => {
  expect(bars(attempt(1, "success", 0, 60), [], [], false)).toBe("waiting 0-60");
});
