import { expect, test } from "vitest";
import { Process } from "../../../src/testing/platform/process.ts";
import { barePlatform, sleep } from "./bare-platform.ts";

const nothing = async () => {};

test("while code computes, its clock stands still and its timers wait; only I/O shows the true time", async () => {
  const { clock, model, call, passUntil } = barePlatform({ d1Time: "0ms" });
  const process = new Process("consumer", "", clock);
  const seen: Record<string, [shownMs: number, trueMs: number]> = {};
  const note = (what: string) => (seen[what] = [process.thread.nowMs, clock.nowMs]);
  process.setTimer(1_000, () => note("timer"));
  const cancel = process.setTimer(2_000, () => note("cancelled"));
  process.setTimer(1_500, cancel);
  void call(process, "history", async () => note("call left")).then(() => note("answer"));
  model.budgetOf(process).compute(8_000);
  note("computed");
  await passUntil(20_000);
  expect(seen).toEqual({
    computed: [0, 0],
    timer: [1_000, 8_000],
    "call left": [expect.any(Number), 8_000],
    answer: [8_000, 8_000],
  });
});

test("yielding to a timer between spells of computing neither moves the clock nor lets a later timer in", async () => {
  const { clock, model, timed } = barePlatform();
  const process = new Process("consumer", "", clock);
  const beat = sleep(process, 1_000).then(() => clock.nowMs);
  const spells = async () => {
    for (let spell = 0; spell < 10; spell++) {
      model.budgetOf(process).compute(500);
      await sleep(process, 0);
    }
    expect(process.thread.nowMs).toBe(0);
  };
  await timed(Promise.all([spells(), beat]));
  expect(await beat).toBe(5_000);
});

test("past its CPU an invocation is killed, nothing leaves it, and its batch comes again three times", async () => {
  const { clock, meter, model, call, invocations, passUntil } = barePlatform();
  const [startsMs, calls]: [number[], number[]] = [[], []];
  invocations(async (process) => {
    startsMs.push(clock.nowMs);
    model.budgetOf(process).compute(20_000);
    expect(() => model.budgetOf(process).compute(20_000)).toThrow("exceeded CPU");
    void call(process, "dag", async () => calls.push(clock.nowMs));
  }).send(1);
  await passUntil(3_600_000);
  expect({ startsMs, calls }).toEqual({ startsMs: [1_000, 31_000, 61_000, 91_000], calls: [] });
  expect(meter.read()).toMatchObject({ killedInvocations: 4, workerCpuSeconds: 120, queueOperations: 6 });
});

test("past its wall time a runner is killed, and its alarm is retried six times with backoff", async () => {
  const { clock, meter, invocations, passUntil } = barePlatform({ wallLimit: "1m", alarmDelay: "0s" });
  const startsS: number[] = [];
  invocations((process) => {
    startsS.push(clock.nowMs / 1000);
    return sleep(process, 61_000);
  }).startRunner("a");
  await passUntil(3_600_000);
  expect(startsS).toEqual([0, 62, 126, 194, 270, 362, 486]);
  expect(meter.read()).toMatchObject({ killedInvocations: 7, runnerSeconds: expect.closeTo(420, 1) });
});

test("the engine's own calls draw on the invocation's budgets", async () => {
  const { clock, model, call, timed } = barePlatform({ subrequestLimit: 5, d1QueryLimit: 2 });
  const process = new Process("consumer", "", clock);
  model.budgetOf(process).d1Queries(2);
  await expect(timed(call(process, "history", nothing))).rejects.toThrow("Too many API requests");
  model.budgetOf(process).subrequests(2);
  await timed(call(process, "dag", nothing));
  await expect(timed(call(process, "dag", nothing))).rejects.toThrow("Too many subrequests");
});

test("a seventh request waits for a connection, which an abort also frees", async () => {
  const { clock, model, passUntil } = barePlatform();
  const budget = model.budgetOf(new Process("consumer", "", clock));
  const endsMs: number[] = [];
  const aborts = Array.from({ length: 9 }, () => budget.request(1_000, () => endsMs.push(clock.nowMs)));
  await passUntil(400);
  aborts[8]!();
  aborts[0]!();
  await passUntil(5_000);
  expect(endsMs).toEqual([1_000, 1_000, 1_000, 1_000, 1_000, 1_400, 2_000]);
});

test.each([
  { to: "queue", callsUseConnections: false, tookMs: 1_060 },
  { to: "history", callsUseConnections: false, tookMs: 1_060 },
  { to: "dag", callsUseConnections: false, tookMs: 30 },
  { to: "dag", callsUseConnections: true, tookMs: 1_030 },
] as const)(
  "beside six requests of 1 s, a call to $to takes $tookMs ms",
  async ({ to, callsUseConnections, tookMs }) => {
    const { clock, model, call, timed } = barePlatform({ callsUseConnections, newObjectTime: "0s" });
    const process = new Process("consumer", "", clock);
    for (let open = 0; open < 6; open++) model.budgetOf(process).request(1_000, () => {});
    expect(await timed(call(process, to, nothing))).toBe(tookMs);
  },
);

test("a queue doubles its consumers only when a batch ends, and starts again from one", async () => {
  const { clock, invocations, passUntil } = barePlatform({ maxConsumers: 4 });
  const batches: string[] = [];
  const { send } = invocations((process, messages) => {
    batches.push(`${messages.length} at ${clock.nowMs / 1000}`);
    return sleep(process, 60_000);
  });
  send(75);
  await passUntil(500_000);
  send(11);
  await passUntil(1_000_000);
  expect(batches.join(", ")).toBe(
    "10 at 1, 10 at 61, 10 at 61, 10 at 121, 10 at 121, 10 at 121, 10 at 121, 5 at 181, 10 at 501, 1 at 561",
  );
});

test("only a runner's first start pays for a new object, and it runs one alarm at a time", async () => {
  const { clock, call, invocations, passUntil, timed } = barePlatform();
  const startsMs: number[] = [];
  const { startRunner } = invocations((process) => {
    startsMs.push(clock.nowMs);
    return sleep(process, 1_000);
  });
  const dagObject = new Process("dag", "", clock);
  const start = (id: string) => timed(call(dagObject, "runner", async () => startRunner(id), id));
  expect([await start("a"), await start("a"), await start("b")]).toEqual([270, 20, 270]);
  await start("a");
  await passUntil(10_000);
  expect(startsMs).toEqual([302, 572, 1_302]);
});

test("faults come on top of the model's delays", async () => {
  const { clock, call, invocations, timed, passUntil } = barePlatform(
    {},
    {
      carry: () => Promise.reject(new Error("Lost")),
      deliveries: (messages) => [100, 5_000].map((delayMs) => ({ delayMs, messages })),
    },
  );
  const startsMs: number[] = [];
  invocations(async () => startsMs.push(clock.nowMs)).send(1);
  await expect(timed(call(new Process("consumer", "", clock), "history", nothing))).rejects.toThrow("Lost");
  expect(clock.nowMs).toBe(60);
  await passUntil(10_000);
  expect(startsMs).toEqual([1_100, 6_000]);
});
