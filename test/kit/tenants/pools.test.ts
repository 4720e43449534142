import { dag } from "bide";
import { expect, test } from "vitest";
import { busy, BusyError, elapsed, kit, runOf, start, startTask, trigger } from "../features/support.ts";
import { params, startTenants, triggerAll } from "./support.ts";

const pool = { name: "crm", key: ({ params }: { params: { tenant: string } }) => params.tenant };

test("each key has the pool's slots to itself", async () => {
  const { times } = startTenants({}, { pool }, { pools: { crm: { slots: 2 } } });
  await triggerAll("a0 a1 a2 b0");
  expect(await kit.pool("crm").get()).toMatchObject({
    used: 0,
    keys: [
      { key: "a", used: 2, waiting: 1 },
      { key: "b", used: 1, waiting: 0 },
    ],
  });
  expect((await kit.pool("crm").get("a")).waiters).toMatchObject([{ runId: "a2" }]);
  expect((await runOf("a2").task("call", 0)).waitingOn?.reason).toMatch(
    /"crm", for the key "a", has none of its 2 slots/,
  );
  await kit.advance("1m");
  expect([times, (await kit.pool("crm").get()).keys]).toEqual([{ a0: "0s", a1: "0s", b0: "0s", a2: "10s" }, []]);
});

test("each key has its own rate limit, and is forgotten when that has passed", async () => {
  const { times } = startTenants({}, { pool }, { pools: { crm: { slots: 9, rateLimit: { limit: 1, per: "100s" } } } });
  await triggerAll("a0 a1 b0 b1");
  await kit.advance("150s");
  // A start counts until the end of its hundredth of the period.
  const next = expect.stringMatching(/^1m4[01]s$/);
  expect(times).toEqual({ a0: "0s", b0: "0s", a1: next, b1: next });
  await kit.advance("1m");
  expect((await kit.pool("crm").get()).keys).toEqual([]);
});

test("holdPool holds only its own key", async () => {
  const times: Record<string, string> = {};
  const flow = dag("flow", { params });
  flow.task("call", {
    pool,
    retryPolicy: { on: BusyError, action: "reschedule", delay: "1m", maxReschedules: 1, holdPool: true },
    run: ({ runId, rescheduleCount }) =>
      runId === "a0" && rescheduleCount === 0 ? busy() : (times[runId] = elapsed(kit.now)),
  });
  start([flow], { pools: { crm: { slots: 5 } } });
  await triggerAll("a0 a1 b0");
  await kit.advance("2m");
  expect(times).toEqual({ b0: "0s", a0: "1m", a1: "1m" });
});

test("a resize reaches every key, and a cancel frees a key's slot and place", async () => {
  const { times } = startTenants({}, { pool }, { pools: { crm: { slots: 1 } } });
  await kit.pool("crm").resize(0);
  await triggerAll("a0 a1 a2 b0");
  await runOf("a1").cancel();
  await kit.advance("1m");
  await kit.pool("crm").resize(null);
  await kit.advance("1m");
  expect([times, (await kit.pool("crm").get()).keys]).toEqual([{ a0: "1m", b0: "1m", a2: "1m10s" }, []]);
});

test("a key that is no text fails the task, and a misspelt option is named", async () => {
  startTask({ pool: { name: "crm", key: () => undefined as never }, run() {} }, {}, { pools: { crm: { slots: 1 } } });
  expect((await (await trigger()).task("call")).error?.message).toMatch(/The pool's key must be a text/);
  expect(() => startTask({ pool: { name: "crm", keys: 1 } as never, run() {} })).toThrow(
    /unknown option "pool.keys". Did you mean "key"/,
  );
  expect(() => startTask({ pool: { name: "other", key: () => 1 }, run() {} })).toThrow(/unknown pool "other"/);
});
