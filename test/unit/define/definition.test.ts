import { describe, expect, test } from "vitest";
import { z } from "zod";
import { asset } from "../../../src/define/asset.ts";
import { dag } from "../../../src/define/dag/dag.ts";
import { httpPolicy } from "../../../src/define/policy/http-policy.ts";
import { resolveDefinitions } from "../../../src/define/scheduler/options.ts";

const run = () => 1;
const MINUTE = 60_000;

function oneTask(id, taskOptions = {}, dagOptions = {}) {
  const made = dag(id, dagOptions);
  made.task("t", { run, ...taskOptions });
  return made;
}

describe("a bad DAG is refused with its cause", () => {
  test.each([
    [{ shedule: "@daily" }, 'unknown option "shedule". Did you mean "schedule"?'],
    [{ defaults: { retry_delay: "1m" } }, 'unknown option "defaults.retry_delay". Did you mean "retryDelay"?'],
    [{ defaults: { retryPolicy: { action: "reschedule" } } }, "a reschedule needs maxReschedules"],
    [{ overlap: "que" }, 'overlap cannot be "que". Did you mean "queue"?'],
    [{ timeout: 30 }, 'timeout must be a duration with its unit, such as "30s" or "1h30m", but is 30.'],
    [{ timezone: "Europe/Berln" }, '"Europe/Berln" is not an IANA time zone'],
    [{ timezone: "BST" }, '"BST" is an abbreviation'],
    [{ schedule: [asset("a")] }, "schedule[0] must be a cron expression (for assets, write { all"],
    [{ schedule: [] }, "schedule needs at least one cron expression"],
    [{ schedule: ["@daily", "0 25 * * *"] }, '"0 25 * * *" is not a cron expression'],
    [{ schedule: "@daily", except: "2027-12-25" }, "except must be a list"],
    [{ schedule: "@daily", except: [new Date(0)] }, 'except[0] must be a string such as "2027-12-25"'],
    [{ schedule: "@daily", except: ["2027-12-25", "2027-02-30"] }, "except[1] must be a date that exists"],
    [{ schedule: "@daily", except: ["2027-12-25T06:00"] }, "except[0] must be a date that exists"],
    [{ schedule: "@daily", except: ["25/12/2027"] }, "except[0] must be a date that exists"],
    [{ schedule: asset("a"), except: ["2027-12-25"] }, "except needs a cron or interval schedule"],
    [
      { schedule: "@daily", startDate: "2027-02-01", endDate: "2027-02-01", except: ["2027-02-01"] },
      "the schedule has no tick",
    ],
    [{ schedule: "5m" }, '"5m" is not a cron expression'],
    [{ schedule: 5 }, "schedule must be"],
    [{ schedule: { every: "500ms" } }, "schedule.every must be 1s or longer"],
    [{ schedule: { every: "1m", any: [asset("a")] } }, "schedule needs exactly one of"],
    [{ schedule: { all: [] } }, "schedule.all needs at least one asset"],
    [{ schedule: { all: ["a"] } }, "schedule.all[0] must be an asset"],
    [{ schedule: "@yearly", startDate: "2027-02-01", endDate: "2027-12-31" }, "the schedule has no tick"],
    [{ schedule: "@daily", startDate: "2027-02-30" }, "startDate must be a date that exists"],
    [{ startDate: "2027-02-01" }, "startDate and endDate need a cron or interval schedule"],
    [{ catchup: true }, "catchup needs a cron or interval schedule"],
    [{ schedule: "@daily", catchup: true, overlap: "skip" }, 'catchup runs every tick, and overlap "skip"'],
    [{ schedule: "@daily", catchup: true, overlap: "cancel" }, 'catchup runs every tick, and overlap "cancel"'],
    [{ overlap: "queue", maxActiveRuns: 3 }, 'overlap "queue" means one run at a time'],
    [{ schedule: "@daily", params: z.object({ region: z.string() }) }, "a scheduled run is given no params"],
    [{ schedule: asset("a"), params: z.object({ region: z.string() }) }, "a scheduled run is given no params"],
    [{ params: { region: z.string() } }, "params must be a zod 4 schema"],
    [{ webhook: { scheme: "github" } }, 'a "github" webhook takes secret'],
    [{ webhook: { scheme: "custom" } }, 'a "custom" webhook takes verify'],
    [{ webhook: { scheme: "stripe", secret: "whsec_written-in" } }, "webhook.secret must be a function"],
  ])("%#: $1", (options, cause) => expect(() => dag("billing", options)).toThrow(`DAG "billing": ${cause}`));

  test.each(["", "a/b", "$bide", "..", "a b", "x".repeat(101), undefined])("the id %j", (id) => {
    expect(() => dag(id)).toThrow(/^dag\(\): dagId .*a name of 1 to 100/);
  });

  test("without repeating a secret that was written in place of a function", () => {
    expect(() => dag("d", { webhook: { scheme: "stripe", secret: "whsec_written-in" } })).toThrow(/but is a string\.$/);
  });
});

describe("a bad task is refused with its cause, and not added", () => {
  const foreign = dag("other").task("x", { run });
  test.each([
    ["task", { run, retires: 2 }, 'unknown option "retires". Did you mean "retries"?'],
    ["task", {}, "run is missing. Give a function."],
    ["task", { run, retries: -1 }, "retries must be a whole number of 0 or more, but is -1."],
    ["task", { run, retryDelay: "30" }, 'retryDelay is wrong: "30" has no unit.'],
    [
      "task",
      { run, timeout: "15m" },
      "timeout is 15m, and the limit is 14m. Split longer work into steps, each of which has this time.",
    ],
    ["task", { run, triggerRule: "all_sucess" }, 'triggerRule cannot be "all_sucess". Did you mean "all_success"?'],
    ["task", { run, after: ["a"] }, 'after[0] must be a task, as .task() returns it, or settled(task), but is "a".'],
    ["task", { run, after: [foreign] }, 'its upstream task "x" belongs to another DAG, "other".'],
    ["task", { run, queue: "my-queue" }, "queue must be the name of a queue's producer binding"],
    ["task", { run, circuitBreaker: {} }, "circuitBreaker.maxFailures is missing."],
    [
      "task",
      { run, retryPolicy: { on: Error, action: "reschedule" } },
      "a reschedule needs maxReschedules or rescheduleTimeout, or it could loop for ever.",
    ],
    [
      "task",
      { run, retryPolicy: [{ action: "retry", maxReschedules: 2 }] },
      'maxReschedules belongs to the action "reschedule"',
    ],
    [
      "task",
      { run, retryPolicy: [{ action: "reschedule", maxReschedules: 0 }] },
      "retryPolicy[0].maxReschedules must be a whole number of 1 or more",
    ],
    [
      "task",
      { run, retryPolicy: { action: "reschedule", rescheduleTimeout: "0s" } },
      "retryPolicy.rescheduleTimeout must be longer than zero.",
    ],
    ["task", { run, retryPolicy: { on: undefined, action: "fail" } }, "retryPolicy.on is missing."],
    [
      "task",
      { run, retryPolicy: { onn: Error, action: "fail" } },
      'unknown option "retryPolicy.onn". Did you mean "on"?',
    ],
    ["task", { run, retryPolicy: [TypeError] }, "retryPolicy[0] is a class. Make it a rule"],
    ["sensor", { poke: run }, "timeout is missing."],
    ["sensor", { poke: run, timeout: "1d", pokeTimeout: "1h" }, "pokeTimeout is 1h, and the limit is 14m."],
    ["sleep", { duration: "1h", each: foreign }, 'unknown option "each". Only .task() and .sensor() can be mapped.'],
    [
      "waitForEvent",
      { timeout: "1h", each: foreign },
      'unknown option "each". Only .task() and .sensor() can be mapped.',
    ],
    ["waitForEvent", {}, "timeout is missing."],
  ])("%#: $2", (method, options, cause) => {
    const billing = dag("billing");
    expect(() => billing[method]("extract", options)).toThrow(`DAG "billing", task "extract": ${cause}`);
    expect(billing.definition.spec.tasks).toEqual([]);
  });

  test("a repeated id", () => expect(() => oneTask("d").task("t", { run })).toThrow("already has a task with this id"));

  test("the task after the 5,000th, and the edge after the 100,000th", () => {
    const wide = dag("wide");
    const tasks = Array.from({ length: 4_979 }, (_, n) => wide.task(`t${n}`, { run }));
    for (let n = 0; n < 20; n++) wide.task(`join${n}`, { after: tasks, run });
    expect(() => wide.task("dense", { after: tasks, run })).toThrow("104559 edges, and the limit is 100000");
    wide.task("last", { run });
    expect(() => wide.task("more", { run })).toThrow("task 5001, and the limit is 5000");
  });
});

describe("specs", () => {
  test("the each task is upstream, and an input only if it is in after", () => {
    const d = dag("d");
    const [a, b] = [d.task("a", { run }), d.task("b", { run })];
    d.task("c", { after: [b, b], each: a, run });
    expect(d.definition.spec.tasks[2]).toMatchObject({
      upstream: [1, 0],
      inputs: [1],
      each: 0,
      triggerRule: "all_success",
      retries: 0,
      timeoutMs: 5 * MINUTE,
    });
  });

  test("defaults reach each kind of task where they make sense", () => {
    const d = dag("d", {
      defaults: {
        retries: 3,
        timeout: "1m",
        backoff: "exponential",
        deadline: "1h",
        pool: "p",
        circuitBreaker: { maxFailures: 1 },
        onFailure: run,
      },
    });
    d.task("inherits", { run, retries: undefined });
    d.task("overrides", { run, retries: 0, pool: null, circuitBreaker: null });
    d.sensor("sensor", { poke: run, timeout: "6h", interval: "10s" });
    d.waitForEvent("event", { timeout: "90d" });
    expect(d.definition.spec.tasks).toMatchObject([
      {
        retries: 3,
        timeoutMs: MINUTE,
        pool: "p",
        circuit: { whenOpen: "skip", maxWaitMs: 1_440 * MINUTE },
        callbacks: ["onFailure"],
      },
      { retries: 0, pool: undefined, circuit: undefined },
      {
        timeoutMs: MINUTE,
        waitMs: 360 * MINUTE,
        retry: { exponential: true },
        poke: { delayMs: 10_000, exponential: false },
      },
      {
        retries: 0,
        waitMs: 90 * 1_440 * MINUTE,
        deadlineMs: undefined,
        pool: undefined,
        circuit: undefined,
        callbacks: ["onFailure"],
      },
    ]);
  });

  test.each([
    [{}, 0],
    [{ retries: 4, retryDelay: "1m", backoff: "exponential", maxRetryDelay: "5m" }, 1 + 2 + 4 + 5],
    [{ retries: 2, retryDelay: "1m", retryPolicy: { action: "retry", delay: "10m" } }, 20],
    [{ retries: 1, retryDelay: "1m", retryPolicy: { action: "reschedule", delay: "10m", maxReschedules: 2 } }, 41],
    [{ retries: 2, retryDelay: "1m", retryPolicy: httpPolicy({ rescheduleTimeout: "4h" }) }, 722],
    [{ circuitBreaker: { maxFailures: 1, whenOpen: "wait", maxWait: "2h" } }, 120],
    [{ retryPolicy: () => undefined, deadline: "1h" }, 60],
    [{ retryPolicy: () => undefined }, null],
  ])("worst-case wait %#", (options, minutes) => {
    expect(oneTask("d", options).definition.tasks.get("t").worstCaseWaitMs).toBe(minutes && minutes * MINUTE);
  });
});

describe("the scheduler's options", () => {
  const [a, b] = [asset("a"), asset("b")];
  const shared = (maxFailures) => ({ circuitBreaker: { key: "api", maxFailures } });

  test("resolve with their defaults", () => {
    const dags = [
      oneTask("x", { updates: [a, b], pool: "api", ...shared(2) }),
      oneTask("y", shared(2), { schedule: { all: [a, b] } }),
      oneTask("z", {}, { schedule: a }),
    ];
    const resolved = resolveDefinitions({
      dags,
      pools: { api: { slots: 2, rateLimit: { limit: 5, per: "1m" } } },
      basePath: "/bide/",
    });
    expect(resolved.settings).toEqual({
      maxRunners: 64,
      leaseMs: 30_000,
      retentionMs: 30 * 1_440 * MINUTE,
      alertChannels: [],
      assetReaders: new Map([
        ["a", ["y", "z"]],
        ["b", ["y"]],
      ]),
    });
    expect(resolved.pools.get("api")).toEqual({ slots: 2, rateLimit: { limit: 5, perMs: MINUTE } });
    expect(resolved.basePath).toBe("/bide");
    expect(() => dags[0].task("late", { run })).toThrow("after the DAG was given to a scheduler");
  });

  test.each([
    [{ dags: [], retension: "1d" }, 'Did you mean "retention"?'],
    [{ dags: [undefined] }, "dags[0] is missing"],
    [{ dags: [dag("x")] }, 'DAG "x": it has no tasks'],
    [{ dags: [oneTask("x"), oneTask("x")] }, 'DAG "x": this id is in dags twice'],
    [
      { dags: [oneTask("x", { pool: "partnr" })], pools: { partner: { slots: 1 } } },
      'task "t": unknown pool "partnr". Did you mean "partner"?',
    ],
    [{ dags: [], pools: { p: { slots: 0 } } }, "pools.p.slots must be a whole number from 1 to 10000"],
    [{ dags: [], pools: { "a/b": { slots: 1 } } }, 'pools["a/b"] must be a name'],
    [{ dags: [], jurisdiction: "EU" }, 'jurisdiction cannot be "EU". Did you mean "eu"?'],
    [{ dags: [], locationHint: "weu" }, 'locationHint cannot be "weu". Did you mean "weur"?'],
    [{ dags: [], basePath: "bide" }, "basePath must be a path"],
    [
      { dags: [oneTask("x", shared(2)), oneTask("y", shared(3))] },
      'shares the circuit "api" with DAG "x", task "t", but their maxFailures differs',
    ],
    [{ dags: [oneTask("x", { updates: [a] }, { schedule: a })] }, '"x" updates "a", which starts "x"'],
    [
      {
        dags: [
          oneTask("w", { updates: [a] }),
          oneTask("x", { updates: [b] }, { schedule: a }),
          oneTask("y", { updates: [a] }, { schedule: b }),
        ],
      },
      'for ever: "x" updates "b", which starts "y"; "y" updates "a", which starts "x"',
    ],
  ])("%#: $1", (options, cause) => expect(() => resolveDefinitions(options)).toThrow(cause));
});
