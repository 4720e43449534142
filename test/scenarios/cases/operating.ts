import type { Alert } from "bide";
import { type Scenarios, VARS } from "../scenario.ts";
import { type Service, down } from "../service.ts";
import { endOf, runToEnd } from "./steps.ts";

const alertsOf = (channel: Service) => channel.calls.map(({ item }) => item as Alert);

/** An alert can arrive twice, with the same id. */
const kindsOf = (channel: Service) => [...new Map(alertsOf(channel).map(({ id, kind }) => [id, kind])).values()].sort();

export const operating: Scenarios = {
  "an alert outlives a crash, and is sent until its channel takes it"(stage) {
    stage.alone({ leaseTimeout: "1s" });
    const pager = stage.alertChannel(down);
    const flow = stage.dag();
    flow.task("work", { run: down });
    return async ({ bide, expect, until, crash }) => {
      await endOf(await bide.trigger(flow, { runId: "nightly" }));
      await until(() => pager.calls.length > 0, true);
      await crash();
      const taken: unknown[] = [];
      pager.answer = ({ item }) => taken.push(item);
      await until(() => taken[0], { kind: "run_failed", dagId: flow.id, runId: "nightly" });
      expect(kindsOf(pager)).toEqual(["run_failed"]);
    };
  },

  "finished runs are pruned, and unfinished ones never"(stage) {
    stage.alone({ retention: "1s" });
    const flow = stage.dag();
    flow.waitForEvent("go", { timeout: "1d" });
    return async ({ bide, expect, until }) => {
      const waiting = await bide.trigger(flow, { runId: "waiting" });
      const finished = await bide.trigger(flow, { runId: "finished" });
      await finished.sendEvent("go", 1);
      await until(() => bide.runs(flow), [{ runId: "waiting" }]);
      await expect(finished.get()).rejects.toThrow(/finished/);
      expect(await waiting.states()).toEqual({ go: "waiting" });
    };
  },

  "an outage raises one alert when the circuit opens and one when it closes"(stage) {
    const pager = stage.alertChannel();
    const flow = stage.dag();
    const call = flow.task("call", { circuitBreaker: { maxFailures: 1 }, run: down });
    flow.task("tidy", { after: [call], triggerRule: "all_done", run: () => 1 });
    return async ({ bide, expect, until }) => {
      expect(await runToEnd(bide, flow)).toBe("degraded");
      expect((await bide.circuit(flow, "call").get()).state).toBe("open");
      for (let skipped = 0; skipped < 3; skipped++) expect(await runToEnd(bide, flow)).toBe("degraded");
      await bide.circuit(flow, "call").reset();
      // Only the first run was degraded by a task that failed.
      await until(() => kindsOf(pager), ["circuit_closed", "circuit_opened", "run_degraded"]);
    };
  },

  "a run that misses its deadline, or never starts, raises an alert"(stage) {
    const pager = stage.alertChannel();
    const flow = stage.dag({ deadline: "300ms", maxActiveRuns: 1 });
    flow.waitForEvent("go", { timeout: "1d" });
    return async ({ bide, expect, until }) => {
      const late = await bide.trigger(flow);
      await bide.trigger(flow);
      await until(() => kindsOf(pager), ["run_late", "run_never_started"]);
      expect(await late.get()).toMatchObject({ state: "running", late: true });
    };
  },

  "callbacks fire for the task and for the run, and one that throws changes nothing"(stage) {
    const heard = stage.service();
    const hear = (what: string) => () => heard.call({ item: what });
    const flow = stage.dag({
      onSuccess: hear("run success"),
      onFailure: hear("run failure"),
      onDegraded: hear("run degraded"),
    });
    const flaky = flow.task("flaky", {
      retries: 1,
      retryDelay: "50ms",
      onRetry: hear("retry"),
      onFailure: ({ error }) => heard.call({ item: `failure: ${error?.message}` }),
      run: down,
    });
    flow.task("tidy", { after: [flaky], triggerRule: "all_done", onSuccess: down, run: () => 1 });
    return async ({ bide, expect, until }) => {
      const run = await bide.trigger(flow);
      await until(
        () => heard.calls.map(({ item }) => String(item)).sort(),
        ["failure: The service is down", "retry", "run degraded"],
      );
      expect(await run.states()).toEqual({ flaky: "failed", tidy: "success" });
    };
  },

  "a secret is masked in logs, errors, reasons and alerts"(stage) {
    const pager = stage.alertChannel();
    const secret = VARS.PARTNER_KEY;
    const flow = stage.dag();
    flow.task("call", {
      circuitBreaker: { maxFailures: 1 },
      retryPolicy: { action: "reschedule", delay: "50ms", maxReschedules: 1, reason: `Refused ${secret}` },
      run({ log }) {
        log("Sending", { key: secret });
        throw new Error(`Bad key ${secret}`);
      },
    });
    return async ({ bide, expect, until }) => {
      const run = await bide.trigger(flow);
      await until(() => kindsOf(pager), ["circuit_opened", "run_failed"]);
      const stored = {
        task: await run.task("call"),
        logs: await run.logs("call"),
        reschedules: await run.reschedules("call"),
        circuit: await bide.circuit(flow, "call").get(),
        alerts: alertsOf(pager),
      };
      expect(stored.task.error?.message).toBe("Bad key ***");
      expect(stored.logs[0]?.message).toContain("***");
      expect(stored.reschedules).toMatchObject([{ reason: "Refused ***" }]);
      expect(JSON.stringify(stored)).not.toContain(secret);
    };
  },

  "a log past the limit is cut, and says so"(stage) {
    const flow = stage.dag();
    flow.task("chatty", {
      run({ log }) {
        for (let line = 0; line < 500; line++) log("x".repeat(1_000));
      },
    });
    return async ({ bide, expect }) => {
      const run = await bide.trigger(flow);
      expect(await endOf(run)).toBe("success");
      const lines = await run.logs("chatty");
      expect(lines.length).toBeGreaterThan(200);
      expect(lines.length).toBeLessThan(270);
      expect(lines.at(-1)?.message).toMatch(/256 KB/);
    };
  },
};
