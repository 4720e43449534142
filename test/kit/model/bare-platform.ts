// The model with no engine on it, so that these tests hold whatever the engine does.
import type { QueueMessage } from "../../../src/contract/protocol.ts";
import type { ObjectStorage } from "../../../src/engine/kernel/runtime.ts";
import { Model } from "../../../src/testing/model/model.ts";
import { type PlatformOptions, readPlatform } from "../../../src/testing/model/options.ts";
import { promisesSettled, VirtualClock } from "../../../src/testing/platform/clock.ts";
import type { Call, Conditions } from "../../../src/testing/platform/conditions.ts";
import { Invocations } from "../../../src/testing/platform/invocations.ts";
import { type Host, VirtualObject } from "../../../src/testing/platform/object.ts";
import { Process } from "../../../src/testing/platform/process.ts";
import { carry } from "../../../src/testing/platform/surroundings.ts";
import { Meter } from "../../../src/testing/usage/meter.ts";

export function barePlatform(options: PlatformOptions = {}, faults: Partial<Conditions> = {}) {
  const clock = new VirtualClock(0);
  const meter = new Meter(clock);
  const model = new Model(readPlatform(options), clock, meter);
  const conditions: Conditions = {
    env: () => ({}),
    carry: (_call, perform) => perform(),
    copy: (value) => value,
    deliveries: (messages) => [{ delayMs: 0, messages }],
    alarmDelays: () => [0],
    log: () => {},
    crashed: (_process, error) => {
      throw error;
    },
    ...faults,
  };
  const around = { clock, conditions, meter, model };

  const call = <Result>(from: Process, to: Call["to"], perform: () => Promise<Result>, input: unknown = null) =>
    carry(around, { from, to, name: "one", command: "", input }, perform);

  /** Each invocation, from the queue or as a runner, does `work`. */
  function invocations(work: (process: Process, messages: QueueMessage[]) => Promise<unknown>) {
    const all = new Invocations(around, { batch: work, runner: (process) => work(process, []) });
    const send = (count: number) => all.enqueue("", Array(count).fill({ type: "visit" }));
    return { send, startRunner: (id: string) => all.startRunner({ dagId: "one", runnerId: id, lane: "" }) };
  }

  function object(createHost: (storage: ObjectStorage, process: Process) => Partial<Host>) {
    const target = new VirtualObject({ ...around, kind: "dag", name: "one", createHost: createHost as never });
    const client = new Process("client", "", clock);
    return { target, call: (command = "") => call(client, "dag", () => target.call(command, null)) };
  }

  async function passUntil(untilMs: number) {
    do await promisesSettled();
    while (clock.fireNext(untilMs));
    clock.nowMs = untilMs;
  }

  /** Moves the clock until `action` has ended, and gives how long it took. */
  async function timed(action: Promise<unknown>) {
    const startMs = clock.nowMs;
    let isDone = false;
    const ended = action.finally(() => (isDone = true));
    ended.catch(() => {});
    do await promisesSettled();
    while (!isDone && clock.fireNext(Infinity));
    await ended;
    return clock.nowMs - startMs;
  }

  return { clock, meter, model, call, invocations, object, passUntil, timed };
}

export const sleep = (process: Process, delayMs: number) =>
  new Promise<void>((resolve) => process.setTimer(delayMs, resolve));
