import type { QueueMessage } from "../../contract/protocol.ts";
import { ModelQueue } from "../model/queue.ts";
import { ModelRunner } from "../model/runner.ts";
import { Process } from "./process.ts";
import type { Surroundings } from "./surroundings.ts";

interface RunnerName {
  dagId: string;
  runnerId: string;
  lane: string;
}

/** The code that invocations run. */
export interface Handlers {
  batch(process: Process, messages: QueueMessage[]): Promise<unknown>;
  runner(process: Process, name: RunnerName): Promise<unknown>;
}

type Ended = (succeeded: boolean) => void;

const INSTANT_RETRIES = 3;
const INSTANT_RETRY_MS = 2_000;
const WALL_LIMIT_MS = 15 * 60_000;

/** Starts queue batches and runners' alarms: each at once, or as the model's queues and runners allow. */
export class Invocations {
  readonly running = new Set<Process>();
  readonly #around: Surroundings;
  readonly #handlers: Handlers;
  readonly #queues = new Map<string, ModelQueue>();
  readonly #runners = new Map<string, ModelRunner>();

  constructor(around: Surroundings, handlers: Handlers) {
    this.#around = around;
    this.#handlers = handlers;
  }

  enqueue(lane: string, sent: QueueMessage[]): void {
    const { clock, conditions, meter, model } = this.#around;
    // The write and the delete. Each read is counted at its delivery.
    meter.counts.queueOperations += 2 * sent.length;
    const consume = (messages: QueueMessage[], ended: Ended): void => this.#runBatch(lane, messages, ended);
    const queue = model && (this.#queues.get(lane) ?? new ModelQueue(model.settings, clock, consume));
    if (queue) this.#queues.set(lane, queue);
    for (const { delayMs, messages } of conditions.deliveries(sent)) {
      if (queue) queue.send(messages, delayMs);
      else this.#runWithRetries(delayMs, (ended) => consume(messages, ended));
    }
  }

  /** On the model, starting a runner again finds the same object. */
  startRunner(name: RunnerName): void {
    const { clock, conditions, meter, model } = this.#around;
    meter.counts.runnersStarted++;
    meter.counts.requests++;
    // It sets its alarm.
    meter.counts.rowsWritten++;
    meter.runnerTime.add(model?.settings.commitTime ?? 0);
    const run = (ended: Ended): void => this.#runAlarm(name, ended);
    if (!model) {
      for (const delayMs of conditions.alarmDelays()) this.#runWithRetries(delayMs, run);
      return;
    }
    const key = `${name.dagId}/${name.runnerId}/${name.lane}`;
    const runner = this.#runners.get(key) ?? new ModelRunner(clock, run);
    this.#runners.set(key, runner);
    runner.start(conditions.alarmDelays().map((delayMs) => delayMs + model.alarmDelayMs()));
  }

  #runWithRetries(delayMs: number, run: (ended: Ended) => void, retriesLeft = INSTANT_RETRIES): void {
    this.#around.clock.setTimer(delayMs, () =>
      run((succeeded) => {
        if (!succeeded && retriesLeft > 0) this.#runWithRetries(INSTANT_RETRY_MS, run, retriesLeft - 1);
      }),
    );
  }

  #runBatch(lane: string, messages: QueueMessage[], ended: Ended): void {
    const { clock, meter } = this.#around;
    meter.counts.workerRequests++;
    meter.counts.queueOperations += messages.length;
    const process = new Process("consumer", lane, clock);
    void this.#invoke(process, () => this.#handlers.batch(process, messages), ended);
  }

  #runAlarm(name: RunnerName, ended: Ended): void {
    const { clock, meter } = this.#around;
    meter.counts.requests++;
    meter.runnerTime.start();
    const process = new Process("runner", name.lane, clock);
    void this.#invoke(
      process,
      () => this.#handlers.runner(process, name),
      (succeeded) => {
        meter.runnerTime.stop();
        ended(succeeded);
      },
    );
  }

  async #invoke(process: Process, work: () => Promise<unknown>, ended: Ended): Promise<void> {
    const { clock, conditions, meter, model } = this.#around;
    this.running.add(process);
    // Not the process's own timer, which would wait for its computing.
    clock.setTimer(model?.settings.wallLimit ?? WALL_LIMIT_MS, () => {
      if (process.alive) meter.counts.killedInvocations++;
      process.kill();
    });
    let succeeded = true;
    try {
      await process.serve(work);
    } catch (error) {
      succeeded = false;
      if (process.alive) conditions.crashed(process, error);
    }
    // Whatever the handler left unawaited ends with it.
    process.kill();
    this.running.delete(process);
    ended(succeeded);
  }
}
