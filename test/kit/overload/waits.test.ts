import { dag, type Duration, type SchedulerOptions, type TaskDefaults } from "bide";
import { describe, expect, test } from "vitest";
import { down, elapsed, ending, kit, range, runStates, service, start, takes } from "../features/support.ts";
import { trigger, triggerEach } from "../features/support.ts";

describe("a sensor has a last look at its timeout", () => {
  function startSensor(options: TaskDefaults, isThere: () => boolean, interval: Duration = "4m") {
    const api = service(isThere);
    const flow = dag("flow");
    flow.sensor("call", { ...options, interval, timeout: "5m", poke: api.call });
    const hog = dag("hog");
    hog.task("call", { pool: "one", timeout: "14m", run: takes("10m") });
    start([flow, hog], { pools: { one: { slots: 1 } } });
    return api;
  }
  const afterMs = (ms: number) => () => +kit.now >= Date.parse("2027-01-01") + ms;

  test.each([
    [270_000, "success at 5m"],
    [400_000, "failed at 5m"],
  ])("when its interval would pass it: what comes after %i ms is a %s", async (ms, end) => {
    const api = startSensor({}, afterMs(ms));
    expect(await ending(await trigger())).toBe(end);
    expect(api.times()).toBe("0s 4m 5m");
  });

  test("when it had to wait for a slot until long after", async () => {
    const api = startSensor({ pool: "one" }, afterMs(60_000));
    const run = await trigger();
    await kit.trigger("hog");
    expect(await ending(run)).toBe("success at 10m");
    expect(api.times()).toBe("0s 10m");
  });

  test("when a poke that began before it says no after it", async () => {
    const api = startSensor({}, () => false, "290s");
    api.answer = (context) => api.calls.length > 2 || (api.calls.length === 2 && takes("20s", () => false)(context));
    expect(await ending(await trigger())).toBe("success at 5m10s");
  });
});

describe("a parked task notices a deploy at once", () => {
  function code(options: TaskDefaults, slots = 1): SchedulerOptions {
    const flow = dag("flow");
    flow.task("call", { ...options, run: () => {} });
    return { dags: [flow], pools: { few: { slots } } };
  }
  const circuitBreaker = { maxFailures: 1, whenOpen: "wait" } as const;

  /** Long enough for the looks that need no deploy to be an hour apart. */
  async function parkThree() {
    await triggerEach("a b c");
    await kit.advance("5h10m");
    expect(await runStates()).toBe("running running running");
  }

  test("that removed its circuit", async () => {
    start(code({ circuitBreaker }).dags);
    await kit.circuit("flow", "call").open();
    await parkThree();
    await kit.deploy(code({}));
    expect(await runStates()).toBe("success success success");
  });

  test.each([
    ["resized its pool", code({ pool: "few" }, 2)],
    ["took it out of its pool", code({})],
  ])("that %s", async (_name, next) => {
    const { dags, pools } = code({ pool: "few" });
    start(dags, { pools });
    await kit.pool("few").resize(0);
    await parkThree();
    await kit.deploy(next);
    expect(await runStates()).toBe("success success success");
  });
});

test("callbacks count towards maxRunners", async () => {
  let [atOnce, most, ended] = [0, 0, 0];
  const flow = dag("flow", {
    async onFailure({ signal }) {
      most = Math.max(most, ++atOnce);
      await kit.sleep("5s", signal);
      atOnce--;
      ended++;
    },
  });
  flow.task("call", { run: down });
  // A queue that does not deliver leaves all the work to runners.
  start([flow], { maxRunners: 2, platform: { queueDelay: "1h" } });
  await Promise.all(range(300).map(() => trigger()));
  await kit.advance("10m");
  expect([ended, elapsed(kit.now)]).toEqual([300, "10m"]);
  expect(most).toBeLessThanOrEqual(2 * 6);
});
