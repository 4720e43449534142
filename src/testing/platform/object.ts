import type { ObjectStorage } from "../../engine/kernel/runtime.ts";
import { alarmRetryMs } from "./alarm-retries.ts";
import { Process, Reset } from "./process.ts";
import { MemoryStore } from "./store.ts";
import { carry, type Surroundings } from "./surroundings.ts";

export interface Host {
  call(command: never, input: never): Promise<unknown>;
  alarm(): Promise<void>;
}

export interface ObjectSetup extends Surroundings {
  kind: "dag" | "task";
  name: string;
  createHost: (storage: ObjectStorage, process: Process) => Host;
}

/** A Durable Object: storage and an alarm that last, and a host in memory that does not. */
export class VirtualObject {
  readonly store = new MemoryStore();
  readonly #setup: ObjectSetup;
  #life: { host: Host; process: Process } | undefined;
  #timer: { atMs: number; cancel: () => void } | undefined;
  #alarmRunning = false;
  #alarmRetries = 0;

  constructor(setup: ObjectSetup) {
    this.#setup = setup;
  }

  async call(command: string, input: unknown): Promise<unknown> {
    const { host, process } = this.#wake();
    try {
      const answer = await this.#serve(process, () => this.#ask(host, command, input));
      // Killed in the last turn, it has lost its writes, and no answer gets ahead of those.
      if (!process.alive) throw new Reset(`The ${process.kind} "${process.name}" was reset.`);
      return answer;
    } finally {
      if (process.alive) this.store.makeDurable();
    }
  }

  /** A call that only reads, and does not count as a request. */
  peek(command: string, input: unknown): Promise<unknown> {
    return this.#ask(this.#wake().host, command, input);
  }

  /** Drops the host and the writes that were not yet durable. Calls in progress reject. */
  evict(): void {
    this.#life?.process.kill();
    this.#life = undefined;
  }

  async #ask(host: Host, command: string, input: unknown): Promise<unknown> {
    const { conditions } = this.#setup;
    return conditions.copy(await host.call(command as never, conditions.copy(input) as never));
  }

  /** A call or an alarm. It ends only when what it wrote is durable. */
  #serve<Result>(process: Process, work: () => Promise<Result>): Promise<Result> {
    const { clock, meter, model } = this.#setup;
    meter.counts.requests++;
    if (!model) return process.serve(work);
    model.budgetOf(process).renew();
    return process.serve(() => work().finally(() => clock.sleep(process.committedAtMs - clock.nowMs)));
  }

  #wake(): { host: Host; process: Process } {
    if (this.#life?.process.alive) return this.#life;
    const { kind, name, clock, createHost } = this.#setup;
    const process = new Process(kind, name, clock);
    process.passOutputGate = () => this.store.makeDurable();
    this.#followActivity(process);
    process.onKill(() => {
      this.store.rollBack();
      this.#followAlarm();
    });
    return (this.#life = { host: createHost(this.#storageFor(process), process), process });
  }

  /** An object is billed while it has something under way. On the model it leaves memory soon after. */
  #followActivity(process: Process): void {
    const { clock, meter, model } = this.#setup;
    const countDown = (): (() => void) | undefined =>
      model && clock.setTimer(model.settings.idleTime, () => process.kill());
    let stopCountDown = countDown();
    process.onActive = (isActive) => {
      stopCountDown?.();
      if (isActive) return meter.hostTime.start();
      meter.hostTime.stop();
      if (process.alive) stopCountDown = countDown();
    };
  }

  #noteWrite(process: Process, bytes: number): void {
    const { clock, meter, model } = this.#setup;
    meter.counts.rowsWritten++;
    meter.counts.bytesWritten += bytes;
    if (!model || process.committedAtMs === clock.nowMs + model.settings.commitTime) return;
    process.committedAtMs = clock.nowMs + model.settings.commitTime;
    process.setTimer(model.settings.commitTime, () => this.store.makeDurable());
  }

  #noteRead(key: string, value = ""): void {
    const { counts } = this.#setup.meter;
    counts.rowsRead++;
    counts.bytesRead += key.length + value.length;
  }

  #storageFor(process: Process): ObjectStorage {
    const store = (): MemoryStore => {
      if (!process.alive) throw new Error("This object was reset.");
      return this.store;
    };
    const syncCall = { from: process, to: "storage", name: this.#setup.name, command: "sync", input: null } as const;
    return {
      get: (key) => {
        const value = store().get(key);
        this.#noteRead(key, value);
        return value;
      },
      put: (key, value) => {
        store().put(key, value);
        this.#noteWrite(process, key.length + value.length);
      },
      delete: (key) => {
        store().delete(key);
        this.#noteWrite(process, key.length);
      },
      list: (range) => {
        const rows = store().list(range);
        for (const [key, value] of rows) this.#noteRead(key, value);
        return rows;
      },
      transaction: (action) => {
        try {
          return store().transaction(action);
        } finally {
          this.#followAlarm();
        }
      },
      sync: () => carry(this.#setup, syncCall, async () => store().makeDurable()),
      sizeBytes: () => store().sizeBytes(),
      // No other event gets in while an object awaits its own storage.
      getAlarm: () => process.waitFor(async () => store().alarmAtMs),
      setAlarm: (atMs) => {
        store().setAlarm(atMs);
        this.#noteWrite(process, 0);
        this.#followAlarm();
      },
    };
  }

  /** Keeps the clock's timer equal to the stored alarm. One handler runs at a time. */
  #followAlarm(): void {
    const atMs = this.#alarmRunning ? null : this.store.alarmAtMs;
    if (atMs === (this.#timer?.atMs ?? null)) return;
    this.#timer?.cancel();
    const { clock } = this.#setup;
    this.#timer =
      atMs === null ? undefined : { atMs, cancel: clock.setTimer(atMs - clock.nowMs, () => this.#due(atMs)) };
  }

  #due(atMs: number): void {
    const { clock, conditions, model } = this.#setup;
    const [firstMs, ...repeatsMs] = conditions.alarmDelays().map((delayMs) => delayMs + (model?.alarmDelayMs() ?? 0));
    if (firstMs === undefined) return this.#takeAlarm();
    this.#timer = { atMs, cancel: clock.setTimer(firstMs, () => void this.#runAlarm()) };
    for (const delayMs of repeatsMs) clock.setTimer(delayMs, () => void this.#runAlarm());
  }

  #takeAlarm(): void {
    this.store.makeDurable();
    if (this.store.alarmAtMs !== null && this.store.alarmAtMs <= this.#setup.clock.nowMs) this.store.alarmAtMs = null;
    this.#followAlarm();
  }

  async #runAlarm(): Promise<void> {
    if (this.#alarmRunning) return;
    this.#alarmRunning = true;
    this.#takeAlarm();
    const { host, process } = this.#wake();
    try {
      await this.#serve(process, () => host.alarm());
      this.store.makeDurable();
      this.#alarmRetries = 0;
    } catch (error) {
      if (process.alive) this.#setup.conditions.crashed(process, error);
      this.#retryAlarm();
    }
    this.#alarmRunning = false;
    this.#followAlarm();
  }

  /** As on Cloudflare, an alarm that the handler set replaces the retries. */
  #retryAlarm(): void {
    const retryMs = this.store.alarmAtMs === null ? alarmRetryMs(this.#alarmRetries++) : undefined;
    if (retryMs === undefined) this.#alarmRetries = 0;
    else this.store.alarmAtMs = this.#setup.clock.nowMs + retryMs;
  }
}
