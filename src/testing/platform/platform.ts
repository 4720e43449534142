import { consumeAsRunner, consumeMessages } from "../../consumer/consume.ts";
import type { HistoryRecord } from "../../contract/history.ts";
import type { Runtime } from "../../engine/kernel/runtime.ts";
import type { Definitions } from "../../define/definition.ts";
import { DagHost } from "../../objects/dag-host.ts";
import { TaskHost } from "../../objects/task-host.ts";
import { Model } from "../model/model.ts";
import type { ModelSettings } from "../model/options.ts";
import { Meter } from "../usage/meter.ts";
import type { VirtualClock } from "./clock.ts";
import type { Conditions } from "./conditions.ts";
import { MemoryHistory } from "./history.ts";
import { Invocations } from "./invocations.ts";
import { VirtualObject } from "./object.ts";
import { Process } from "./process.ts";
import { carry, type Surroundings } from "./surroundings.ts";

const withInvariants = (definitions: Definitions): Definitions => ({
  ...definitions,
  settings: { invariants: "memory", ...definitions.settings },
});

/** Cloudflare in memory and on a virtual clock, running the product's own objects and consumer. */
export class VirtualPlatform {
  readonly history = new MemoryHistory();
  readonly objects = { dag: new Map<string, VirtualObject>(), task: new Map<string, VirtualObject>() };
  readonly meter: Meter;
  readonly model: Model | undefined;
  /** The deployed code. An object that is in memory keeps the code that it woke with. */
  definitions: Definitions;
  readonly #around: Surroundings;
  readonly #invocations: Invocations;
  #serial = 0;

  /** With `settings` it follows the model of Cloudflare, and without them it is instant. */
  constructor(definitions: Definitions, clock: VirtualClock, conditions: Conditions, settings?: ModelSettings) {
    this.definitions = definitions;
    this.meter = new Meter(clock);
    this.model = settings && new Model(settings, clock, this.meter);
    this.#around = { clock, conditions, meter: this.meter, model: this.model };
    this.#invocations = new Invocations(this.#around, {
      batch: (process, messages) => consumeMessages(messages, this.#runtimeFor(process), this.definitions),
      runner: (process, { dagId, runnerId, lane }) =>
        consumeAsRunner(dagId, runnerId, lane, this.#runtimeFor(process), this.definitions),
    });
  }

  get invocations(): ReadonlySet<Process> {
    return this.#invocations.running;
  }

  /** For a caller from outside, such as the API's Worker. */
  client(name: string): Runtime {
    return this.#runtimeFor(new Process("client", name, this.#around.clock));
  }

  /** A client that only reads. Its calls take no time, and keep no object awake. */
  observer(): Runtime {
    const peek =
      (to: "dag" | "task") =>
      (name: string, command: string, input: unknown): Promise<never> =>
        this.#object(to, name).peek(command, input) as Promise<never>;
    return { ...this.client("observer"), callDag: peek("dag"), callTask: peek("task") };
  }

  #runtimeFor(from: Process): Runtime {
    const around = this.#around;
    const { conditions, meter } = around;
    const caller =
      (to: "dag" | "task") =>
      (name: string, command: string, given: unknown): Promise<never> => {
        // The caller goes on while a call is on its way.
        const input = this.model ? conditions.copy(given) : given;
        const call = { from, to, name, command, input };
        return carry(around, call, () => this.#object(to, name).call(command, input) as Promise<never>);
      };
    return {
      env: conditions.env(from),
      now: () => from.thread.nowMs,
      setTimer: (delayMs, fire) => from.setTimer(delayMs, fire),
      randomId: () => `id${++this.#serial}`,
      callDag: caller("dag"),
      callTask: caller("task"),
      send: (lane, messages) =>
        carry(around, { from, to: "queue", name: lane, command: "send", input: messages }, async () =>
          this.#invocations.enqueue(lane, messages),
        ),
      hasRunners: (lane) => lane === "" || (this.model?.settings.queuesWithRunners.includes(lane) ?? false),
      startRunner: (dagId, runnerId, lane) =>
        carry(around, { from, to: "runner", name: dagId, command: "start", input: `${runnerId}/${lane}` }, async () =>
          this.#invocations.startRunner({ dagId, runnerId, lane }),
        ),
      writeHistory: (records) => {
        const sent = conditions.copy(records);
        return carry(around, { from, to: "history", name: "", command: "write", input: records }, async () =>
          this.#writeHistory(sent),
        );
      },
      log: (level, event, fields) => {
        if (!from.alive) return;
        meter.counts.logBytes += JSON.stringify({ level, event, ...fields }).length;
        conditions.log(level, event, fields);
      },
    };
  }

  #writeHistory(records: HistoryRecord[]): void {
    const { counts } = this.meter;
    counts.d1BytesSent += JSON.stringify(records).length;
    counts.d1RowsWritten += this.history.write(records);
  }

  #object(kind: "dag" | "task", name: string): VirtualObject {
    const known = this.objects[kind].get(name);
    if (known) return known;
    const Host = kind === "dag" ? DagHost : TaskHost;
    const object = new VirtualObject({
      ...this.#around,
      kind,
      name,
      createHost: (storage, process) =>
        new Host(name, storage, this.#runtimeFor(process), withInvariants(this.definitions)),
    });
    this.objects[kind].set(name, object);
    return object;
  }
}
