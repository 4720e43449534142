import { consumeAsRunner, consumeMessages } from "../../consumer/consume.ts";
import type { QueueMessage } from "../../contract/protocol.ts";
import type { Runtime } from "../../engine/kernel/runtime.ts";
import type { Definitions } from "../../define/definition.ts";
import { DagHost } from "../../objects/dag-host.ts";
import { TaskHost } from "../../objects/task-host.ts";
import type { VirtualClock } from "./clock.ts";
import type { Call, Conditions } from "./conditions.ts";
import { MemoryHistory } from "./history.ts";
import { VirtualObject } from "./object.ts";
import { Process } from "./process.ts";

const INVOCATION_RETRIES = 3;
const INVOCATION_RETRY_MS = 2_000;
const INVOCATION_LIMIT_MS = 15 * 60_000;

/** Cloudflare in memory and on a virtual clock, running the product's own objects and consumer. */
export class VirtualPlatform {
  readonly history = new MemoryHistory();
  readonly objects = { dag: new Map<string, VirtualObject>(), task: new Map<string, VirtualObject>() };
  readonly invocations = new Set<Process>();
  /** The deployed code. An object that is in memory keeps the code that it woke with. */
  definitions: Definitions;
  readonly #clock: VirtualClock;
  readonly #conditions: Conditions;
  #serial = 0;

  constructor(definitions: Definitions, clock: VirtualClock, conditions: Conditions) {
    this.definitions = definitions;
    this.#clock = clock;
    this.#conditions = conditions;
  }

  /** For a caller from outside, such as the API's Worker. */
  client(name: string): Runtime {
    return this.#runtimeFor(new Process("client", name, this.#clock));
  }

  #runtimeFor(from: Process): Runtime {
    const conditions = this.#conditions;
    const carry = <Result>(call: Call, perform: () => Promise<Result>): Promise<Result> =>
      from.waitFor(() => {
        if (call.to !== "queue") from.passOutputGate();
        return conditions.carry(call, perform);
      });
    const caller =
      (to: "dag" | "task") =>
      (name: string, command: string, input: unknown): Promise<never> =>
        carry({ from, to, name, command, input }, () => this.#object(to, name).call(command, input) as Promise<never>);
    return {
      env: conditions.env(from),
      now: () => this.#clock.nowMs,
      setTimer: (delayMs, fire) => from.setTimer(delayMs, fire),
      randomId: () => `id${++this.#serial}`,
      callDag: caller("dag"),
      callTask: caller("task"),
      send: (lane, messages) =>
        carry({ from, to: "queue", name: lane, command: "send", input: messages }, async () =>
          this.#enqueue(lane, messages),
        ),
      startRunner: (dagId, consumerId) =>
        carry({ from, to: "runner", name: dagId, command: "start", input: consumerId }, async () =>
          this.#startRunner(dagId, consumerId),
        ),
      writeHistory: (records) => {
        const sent = conditions.copy(records);
        return carry({ from, to: "history", name: "", command: "write", input: records }, async () =>
          this.history.write(sent),
        );
      },
      log: (level, event, fields) => {
        if (from.alive) conditions.log(level, event, fields);
      },
    };
  }

  #object(kind: "dag" | "task", name: string): VirtualObject {
    const known = this.objects[kind].get(name);
    if (known) return known;
    const Host = kind === "dag" ? DagHost : TaskHost;
    const object = new VirtualObject({
      kind,
      name,
      clock: this.#clock,
      conditions: this.#conditions,
      createHost: (storage, process) => new Host(name, storage, this.#runtimeFor(process), this.definitions),
    });
    this.objects[kind].set(name, object);
    return object;
  }

  #enqueue(lane: string, sent: QueueMessage[]): void {
    for (const { delayMs, messages } of this.#conditions.deliveries(sent)) {
      this.#invokeLater(delayMs, "consumer", lane, (runtime) => consumeMessages(messages, runtime, this.definitions));
    }
  }

  #startRunner(dagId: string, consumerId: string): void {
    for (const delayMs of this.#conditions.alarmDelays()) {
      this.#invokeLater(delayMs, "runner", dagId, (runtime) =>
        consumeAsRunner(dagId, consumerId, runtime, this.definitions),
      );
    }
  }

  /** A queue batch or a runner's alarm. Either is tried again if its invocation dies. */
  #invokeLater(
    delayMs: number,
    kind: "consumer" | "runner",
    name: string,
    work: (runtime: Runtime) => Promise<unknown>,
    retriesLeft = INVOCATION_RETRIES,
  ): void {
    const invoke = async (): Promise<void> => {
      const process = new Process(kind, name, this.#clock);
      this.invocations.add(process);
      process.setTimer(INVOCATION_LIMIT_MS, () => process.kill());
      try {
        await process.serve(() => work(this.#runtimeFor(process)));
      } catch (error) {
        if (process.alive) this.#conditions.crashed(process, error);
        if (retriesLeft > 0) this.#invokeLater(INVOCATION_RETRY_MS, kind, name, work, retriesLeft - 1);
      }
      // Whatever the handler left unawaited ends with it.
      process.kill();
      this.invocations.delete(process);
    };
    this.#clock.setTimer(delayMs, () => void invoke());
  }
}
