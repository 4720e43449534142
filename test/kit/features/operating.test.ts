import { type Alert, dag, FailError, SkipError, type TaskContext } from "bide";
import { describe, expect, test, vi } from "vitest";
import { advanceTo, down, elapsed, ending, kit, logOf, range, runOf, runStates, service } from "./support.ts";
import { start, startTask, takes, trigger, triggerEach } from "./support.ts";

describe("callbacks", () => {
  test("a task's are told the try, the error and the output", async () => {
    const [onRetry, onSuccess, onFailure] = [vi.fn(), vi.fn(), vi.fn()];
    startTask({ retries: 1, onRetry, onSuccess, onFailure, run: ({ tryNumber }) => (tryNumber === 2 ? 42 : down()) });
    await (await trigger("a")).finish();
    expect(onRetry.mock.calls).toMatchObject([
      [{ runId: "a", tryNumber: 1, error: { message: "The service is down" } }],
    ]);
    expect(onSuccess.mock.calls).toMatchObject([[{ tryNumber: 2, output: 42 }]]);
    expect(onFailure).not.toHaveBeenCalled();
  });

  test("a run calls the one for its state, once", async () => {
    const heard: string[] = [];
    const hear = (name: string) => (context: { run: { state: string } }) => heard.push(`${name} ${context.run.state}`);
    startTask(
      { circuitBreaker: { maxFailures: 1 }, run: ({ runId }) => runId === "ok" || down() },
      { onSuccess: hear("onSuccess"), onFailure: hear("onFailure"), onDegraded: hear("onDegraded") },
    );
    await triggerEach("ok broken skipped");
    await advanceTo("1d");
    expect(heard).toEqual(["onSuccess success", "onFailure failed", "onDegraded degraded"]);
  });

  test("one that throws or hangs changes no state, and is logged", async () => {
    startTask({ onSuccess: down, run: () => 1 }, { onSuccess: () => new Promise(() => {}) }, { patience: "1ms" });
    expect(await ending(await trigger())).toBe("success at 0s");
    await advanceTo("1d");
    expect(await runStates()).toBe("success");
    expect(JSON.stringify(kit.workerLog)).toContain("The service is down");
  });

  test("one that a deploy cuts off runs again", async () => {
    const finished = vi.fn();
    const flow = startTask({ run: () => 1 }, { onSuccess: ({ signal }) => kit.sleep("5s", signal).then(finished) });
    await trigger();
    await kit.deploy({ dags: [flow] });
    await advanceTo("1h");
    expect(finished).toHaveBeenCalled();
  });
});

describe("alerts", () => {
  const alerts = () => kit.alerts.map(({ kind, runId, at }) => `${kind} ${runId} ${elapsed(at)}`);

  test("a channel that is down for hours gets the alert in the end, and the other gets it once", async () => {
    const [flaky, steady]: [Alert[], Alert[]] = [[], []];
    const channels = [
      (alert: Alert) => (kit.now.getUTCHours() < 6 ? down() : flaky.push(alert)),
      (alert: Alert) => steady.push(alert),
    ];
    startTask({ run: down }, {}, { alerts: channels, callAlertChannels: true });
    await trigger("nightly");
    await advanceTo("2d");
    expect(steady).toMatchObject([{ kind: "run_failed", dagId: "flow", runId: "nightly" }]);
    expect(flaky).toEqual(steady);
  });

  test("a failed run is one alert that names the cause, however many tasks and tries failed", async () => {
    const flow = dag("flow");
    flow.task("call", { each: flow.task("list", { run: () => range(5) }), retries: 2, run: down });
    await (await start([flow]).trigger(flow, { runId: "a" })).finish();
    expect(alerts()).toEqual(["run_failed a 1m"]);
    expect(kit.alerts[0]?.message).toContain("call");
  });

  test("a deadline counts from the run's creation, alerts once, and lets the run go on", async () => {
    startTask({ run: takes("4m") }, { deadline: "5m", maxActiveRuns: 1 });
    await triggerEach("punctual late unstarted");
    await advanceTo("1h");
    expect(alerts().sort()).toEqual(["run_late late 5m", "run_never_started unstarted 5m"]);
    expect(await runStates()).toBe("success success success");
  });

  test("runs that an open circuit fails add no alert each", async () => {
    startTask({ circuitBreaker: { maxFailures: 1, whenOpen: "fail" }, run: down });
    await triggerEach("opener a b c");
    expect(kit.alerts.map(({ kind }) => kind).sort()).toEqual(["circuit_opened", "run_failed"]);
  });
});

describe("masking", () => {
  const env = { API_KEY: "sk-live/4f9a+77c1", REGION: "europe-west", MODE: "fast" };
  const { API_KEY } = env;

  test("plain variables are masked too, unless they are exempt or short", async () => {
    const run = ({ log }: TaskContext) => log(`${API_KEY} ${encodeURIComponent(API_KEY)} europe-west fast`);
    startTask({ run }, {}, { env });
    expect(await logOf(await trigger())).toBe("*** *** *** fast");
    startTask({ run }, {}, { env, unmasked: ["REGION"] });
    expect(await logOf(await trigger())).toBe("*** *** europe-west fast");
  });

  test.each<[string, () => unknown]>([
    ["a skip's note", () => Promise.reject(new SkipError(`Skipped ${API_KEY}`))],
    ["an error's name", () => Promise.reject(Object.assign(new Error("Broken"), { name: API_KEY }))],
    ["an error's cause", () => Promise.reject(new FailError("Broken", { cause: new Error(API_KEY) }))],
    ["a thrown text", () => Promise.reject(API_KEY)],
    ["the place of a bad output", () => ({ [API_KEY]: NaN })],
    ["a message that is cut in the middle of it", () => Promise.reject(new Error("x".repeat(988) + API_KEY))],
  ])("in %s", async (_name, code) => {
    startTask({ circuitBreaker: { maxFailures: 1 }, run: code }, {}, { env });
    const run = await trigger();
    const circuit = await kit.circuit("flow", "call").get();
    const task = await run.task("call");
    expect(task.note ?? task.error).not.toBeNull();
    expect(JSON.stringify([task, await logOf(run), circuit, kit.alerts])).not.toContain(API_KEY.slice(0, 8));
  });

  test("in what the Worker logs of a callback", async () => {
    startTask({ run: () => 1 }, { onSuccess: () => Promise.reject(new Error(`Refused ${API_KEY}`)) }, { env });
    await trigger();
    expect(JSON.stringify(kit.workerLog)).toContain("Refused ***");
  });
});

describe("logs", () => {
  test("lines can be read while the task runs", async () => {
    startTask({ run: (context) => (context.log.warn("Begun", { rows: 3 }), takes("4m")(context)) });
    const run = await trigger();
    await advanceTo("1m");
    expect(await run.logs("call")).toMatchObject([
      { level: "warn", message: expect.stringMatching(/^Begun.*rows.*3/) },
    ]);
  });

  test("each try keeps 256 KB, over all its reschedules", async () => {
    const flood = ({ log }: TaskContext) => (range(200).forEach(() => log("é".repeat(500))), down());
    startTask({ retries: 1, retryPolicy: { action: "reschedule", maxReschedules: 3 }, run: flood });
    const run = await trigger();
    await run.finish();
    const lines = await run.logs("call");
    for (const tryNumber of [1, 2]) {
      const text = lines.flatMap((line) => (line.tryNumber === tryNumber ? line.message : [])).join("");
      expect(Buffer.byteLength(text) / 1024).toBeGreaterThan(200);
      expect(Buffer.byteLength(text) / 1024).toBeLessThan(257);
    }
  });

  test("a value that JSON cannot hold does not fail the task", async () => {
    const loop: Record<string, unknown> = { id: 1n };
    loop.self = loop;
    startTask({ run: ({ log }) => log("Got", loop, new Error("Odd"), undefined) });
    const run = await trigger();
    expect(await run.states()).toEqual({ call: "success" });
    expect(await logOf(run)).toContain("Odd");
  });
});

describe("pruning", () => {
  test("a run is kept for 30 days from its end", async () => {
    const flow = dag("flow");
    flow.sleep("nap", { duration: "40d" });
    const run = await start([flow]).trigger(flow);
    await advanceTo("69d23h");
    expect(await runStates()).toBe("success");
    await advanceTo("71d");
    expect(await kit.runs(flow)).toEqual([]);
    await expect(run.get()).rejects.toMatchObject({ kind: "not_found" });
  });

  test("a cleared run is unfinished again, and is kept", async () => {
    const flow = dag("flow");
    flow.waitForEvent("go", { timeout: "300d" });
    const run = await start([flow], { retention: "1d" }).trigger(flow);
    await run.cancel();
    await run.clear();
    await advanceTo("100d");
    expect(await run.states()).toEqual({ go: "waiting" });
  });

  test("hundreds of runs all go", async () => {
    startTask({ run: () => 1 }, { schedule: "* * * * *", endDate: "2027-01-01T05:00" }, { retention: "1d" });
    await advanceTo("6h");
    expect(await kit.runs("flow")).toHaveLength(300);
    await advanceTo("3d");
    expect(await kit.runs("flow")).toEqual([]);
  });

  test("a failure is kept for as long as it holds back what depends on the past", async () => {
    const worker = service(down);
    startTask({ dependsOnPast: true, run: worker.call }, { schedule: "@monthly" }, { retention: "7d" });
    await kit.advanceTo("2027-03-20");
    expect(await runStates()).toBe("failed running");
    await runOf("scheduled__2027-03-01T00:00:00Z").mark("call", "success");
    await kit.advanceTo("2027-03-31");
    expect([worker.calls.length, await runStates()]).toEqual([1, ""]);
  });
});
