import { describe, expect, test, vi } from "vitest";
import { createMask } from "../../../src/engine/kernel/secrets/mask.ts";
import { dag } from "../../../src/define/dag/dag.ts";
import { classifierPolicy } from "../../../src/define/policy/classifier-policy.ts";
import { ensureOk } from "../../../src/define/policy/http-error.ts";
import { httpPolicy } from "../../../src/define/policy/http-policy.ts";

class Busy extends Error {}
class VeryBusy extends Busy {}

const now = new Date("2027-01-01T00:00:00Z");
const never = () => new Promise(() => {});

/** Asks a task's policy, with timers that the test fires by hand. */
function ask(retryPolicy, error = new Error("boom")) {
  const d = dag("d");
  d.task("t", { retryPolicy, run: () => 1 });
  const [warnings, timers] = [[], new Map()];
  const context = {
    error,
    now,
    tryNumber: 1,
    signal: AbortSignal.abort(),
    mask: createMask({ KEY: "hunter2-hunter2" }, []),
    log: { warn: (line) => warnings.push(line) },
  };
  const decision = d.definition.tasks.get("t").decide(context, (ms, fire) => {
    timers.set(ms, fire);
    return () => timers.delete(ms);
  });
  return { decision, warnings, timers };
}

const decide = (policy, error) => ask(policy, error).decision;

describe("rules and lists", () => {
  test.each([
    [Busy, new VeryBusy(), "fail"],
    [VeryBusy, new Busy(), "default"],
    [Error, new Busy(), "fail"],
    [[TypeError, Busy], new Busy(), "fail"],
    [TypeError, new Busy(), "default"],
    [(error) => error.message === "x", new Error("x"), "fail"],
    [async () => false, new Error("x"), "default"],
  ])("on %#", async (on, error, action) => expect(await decide({ on, action: "fail" }, error)).toEqual({ action }));

  test("the first answer other than default wins, whole", async () => {
    const later = vi.fn();
    const { decision, timers } = ask([
      () => undefined,
      { action: "default", reason: "no" },
      async ({ tryNumber }) => ({
        action: "reschedule",
        delay: "10m",
        maxReschedules: tryNumber,
        rescheduleTimeout: "4h",
        holdPool: true,
      }),
      later,
    ]);
    expect(await decision).toEqual({
      action: "reschedule",
      delayMs: 600_000,
      maxReschedules: 1,
      rescheduleTimeoutMs: 14_400_000,
      holdPool: true,
    });
    expect(later).not.toHaveBeenCalled();
    expect(timers.size).toBe(0);
  });

  test("a default that stays out of the circuit is kept", async () => {
    expect(
      await decide([
        { on: Busy, action: "fail" },
        { action: "default", countsAsFailure: false },
      ]),
    ).toEqual({ action: "default", countsAsFailure: false });
  });

  test.each([
    [() => Promise.reject(new Error("oops")), "oops"],
    [() => "retry", 'answer must be an object, but is "retry"'],
    [() => ({ action: "reschedule" }), "a reschedule needs maxReschedules"],
    [() => ({ action: "retry", delay: 5 }), "answer.delay must be a duration"],
    [{ on: (error) => error.cause.code === 1, action: "fail" }, "undefined"],
  ])("a policy that throws or answers nonsense is logged and passed over (%#)", async (policy, cause) => {
    const { decision, warnings } = ask(policy);
    expect(await decision).toEqual({ action: "default" });
    expect(warnings).toEqual([expect.stringContaining(cause)]);
    expect(await decide([policy, { action: "retry" }])).toEqual({ action: "retry" });
  });

  test("a policy that hangs has its signal aborted and counts as default", async () => {
    const policy = vi.fn(never);
    const { decision, timers, warnings } = ask(policy);
    const { signal } = policy.mock.calls[0][0];
    expect(signal.aborted).toBe(false);
    timers.get(30_000)();
    expect(await decision).toEqual({ action: "default" });
    expect(signal.aborted).toBe(true);
    expect(warnings[0]).toContain("did not finish within 30s");
  });
});

describe("httpPolicy", () => {
  const policy = httpPolicy({ rescheduleTimeout: "1h" });
  const errorFor = (status, headers = {}, body = "") =>
    ensureOk(new Response(body, { status, headers })).catch((error) => error);

  test.each([
    ["120", 120_000],
    ["Fri, 01 Jan 2027 00:02:00 GMT", 120_000],
    ["Friday, 01-Jan-27 00:02:00 GMT", 120_000],
    ["Fri Jan  1 00:02:00 2027", 120_000],
    ["-3", undefined],
    ["soon", undefined],
    ["0", 1_000],
    ["Thu, 31 Dec 2026 00:00:00 GMT", 1_000],
    ["Sat, 01 Jan 2028 00:00:00 GMT", 3_600_000],
    ["9".repeat(400), 3_600_000],
  ])("Retry-After %#", async (header, delayMs) => {
    expect(await decide(policy, await errorFor(429, { "retry-after": header }))).toEqual({
      action: "reschedule",
      delayMs,
      rescheduleTimeoutMs: 3_600_000,
      reason: "HTTP 429",
    });
  });

  test.each([
    [503, "reschedule", undefined],
    [408, "retry", undefined],
    [500, "retry", undefined],
    [400, "fail", false],
    [404, "fail", false],
    [401, "fail", true],
    [403, "fail", true],
  ])("%d is a %s", async (status, action, counts) => {
    const decision = await decide(policy, await errorFor(status));
    expect([decision.action, decision.countsAsFailure]).toEqual([action, counts]);
  });

  test("a network error takes the task's own retries", async () => {
    expect(await decide(policy, new TypeError("fetch failed"))).toEqual({ action: "default" });
  });

  test("needs its bound", () => expect(() => httpPolicy({})).toThrow("rescheduleTimeout is missing"));

  test("ensureOk passes a success, and reads only the start of an endless body", async () => {
    const fine = new Response("x");
    expect(await ensureOk(fine)).toBe(fine);
    const cancel = vi.fn();
    const endless = new ReadableStream({ pull: (controller) => controller.enqueue(Buffer.alloc(1_000, "x")), cancel });
    expect(await errorFor(500, {}, endless)).toMatchObject({ message: "HTTP 500", body: "x".repeat(4_096) });
    expect(cancel).toHaveBeenCalled();
  });
});

describe("classifierPolicy", () => {
  const categories = { busy: { action: "reschedule", maxReschedules: 3 }, auth: { action: "fail" } };
  const fallback = { action: "reschedule", rescheduleTimeout: "1m" };
  const fallen = { action: "reschedule", rescheduleTimeoutMs: 60_000 };

  test("sees the masked error, and its category keeps the table's bounds", async () => {
    const classify = vi.fn(() => ' "Busy".\n');
    const decision = await decide(
      classifierPolicy({ classify, categories }),
      new Error("key hunter2-hunter2 is throttled"),
    );
    expect(decision).toEqual({ action: "reschedule", maxReschedules: 3, reason: "Classified as busy" });
    expect(classify.mock.calls[0][0]).toMatchObject({
      error: { message: "key *** is throttled" },
      categories: ["busy", "auth"],
    });
  });

  test.each([
    () => undefined,
    () => "constructor",
    () => ({ action: "fail" }),
    () => Promise.reject(new Error("down")),
  ])("falls back when it is unsure or fails (%#)", async (classify) =>
    expect(await decide(classifierPolicy({ classify, categories, fallback }))).toEqual(fallen),
  );

  test("falls back when it is too slow", async () => {
    const { decision, timers } = ask(classifierPolicy({ classify: never, categories, fallback, timeout: "2s" }));
    timers.get(2_000)();
    expect(await decision).toEqual(fallen);
  });

  test.each([{ categories: { busy: { action: "reschedule" } } }, { categories, fallback: { action: "reschedule" } }])(
    "refuses an unbounded reschedule (%#)",
    (options) => expect(() => classifierPolicy({ classify: never, ...options })).toThrow("a reschedule needs"),
  );
});
