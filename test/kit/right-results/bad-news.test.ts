import { type AlertChannel, dag } from "bide";
import { expect, test } from "vitest";
import { down, kit, runOf, service, start, startTask, takes, trigger } from "../features/support.ts";

const kinds = () => kit.alerts.map(({ kind }) => kind);
const isPaused = async () => (await kit.status("flow")).paused;

test("a run that a failed task degrades raises an alert", async () => {
  const flow = dag("flow");
  flow.task("cleanup", { after: [flow.task("work", { run: down })], triggerRule: "all_done", run: () => 1 });
  start([flow]);
  await trigger("r");
  expect(kit.alerts).toMatchObject([
    { kind: "run_degraded", runId: "r", message: expect.stringMatching(/"work": The service is down/) },
  ]);
});

async function stoppedRun(stop: "timeout" | "cancel") {
  const first = service(takes("2m"));
  const flow = dag("flow", { timeout: "1m" });
  flow.task("first", { run: first.call });
  flow.task("second", { run: takes("2m") });
  start([flow]);
  const run = await trigger();
  await (stop === "cancel" ? run.cancel() : run.finish());
  return { run, first };
}

test.for([
  ["timeout", "succeeds", "failed", ["run_failed", "run_failed"]],
  ["timeout", "fails", "failed", ["run_failed", "run_failed"]],
  ["cancel", "succeeds", "cancelled", []],
  ["cancel", "fails", "failed", ["run_failed"]],
] as const)("after a %s, a run whose one cleared task %s ends %s", async ([stop, outcome, state, alerts]) => {
  const { run, first } = await stoppedRun(stop);
  first.answer = outcome === "fails" ? down : () => 1;
  await run.clear({ taskIds: ["first"] });
  expect(await run.finish()).toMatchObject({ state, note: expect.stringMatching(/Still undone.*: second/) });
  expect(kinds()).toEqual(alerts);
});

test("failed backfills, trials by hand and repeated clears do not pause a schedule", async () => {
  const flow = startTask({ run: down }, { schedule: "0 6 * * *", maxConsecutiveFailedRuns: 3 });
  await kit.backfill(flow, { from: "2026-12-01", to: "2026-12-03" });
  for (let trial = 0; trial < 3; trial++) await trigger();
  await kit.advance("2d");
  for (let again = 0; again < 3; again++) await runOf("scheduled__2027-01-01T06:00:00Z").clear();
  await kit.backfill(flow, { from: "2027-01-01", to: "2027-01-02", reprocess: "failed" });
  expect(await isPaused()).toBe(false);

  const undo = kit.replace(flow, "call", () => 1);
  await trigger();
  undo();
  await kit.advance("1d");
  expect(await isPaused()).toBe(true);
});

test("a tick that is repaired no longer counts as one of a row", async () => {
  startTask({ run: down }, { schedule: "0 6 * * *", maxConsecutiveFailedRuns: 3 });
  await kit.advance("2d");
  await runOf("scheduled__2027-01-01T06:00:00Z").mark("call", "success");
  await kit.advance("1d");
  expect(await isPaused()).toBe(false);
  await kit.advance("1d");
  expect(await isPaused()).toBe(true);
});

test("a DAG with no schedule counts all its runs", async () => {
  startTask({ run: down }, { maxConsecutiveFailedRuns: 2 });
  await trigger();
  await trigger();
  expect(await isPaused()).toBe(true);
});

const orders = ["pager", "pager chat", "mail chat pager", "mail"];

test.for(orders.flatMap((order) => [true, false].map((alike) => ({ order, alike }))))(
  "an alert that waits for a retry arrives after a deploy makes the channels $order (same code: $alike)",
  async ({ order, alike }) => {
    const got: string[] = [];
    let isDown = true;
    const send = (name: string) => (name === "pager" && isDown ? down() : got.push(name));
    const own: Record<string, AlertChannel> = {
      chat: () => send("chat"),
      pager: () => send("pager"),
      mail: () => send("mail"),
    };
    const channels = (names: string) => names.split(" ").map((name) => (alike ? () => send(name) : own[name]!));
    const flow = startTask({ run: down }, {}, { alerts: channels("chat pager"), callAlertChannels: true });
    await trigger();
    await kit.deploy({ dags: [flow], alerts: channels(order) });
    isDown = false;
    await kit.advance("1h");
    expect(got).toContain(order === "mail" ? "mail" : "pager");
    if (!alike) expect(got).toHaveLength(2);
  },
);
