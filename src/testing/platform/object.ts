import type { ObjectStorage } from "../../engine/kernel/runtime.ts";
import type { VirtualClock } from "./clock.ts";
import type { Conditions } from "./conditions.ts";
import { Process } from "./process.ts";
import { MemoryStore } from "./store.ts";

export interface Host {
  call(command: never, input: never): Promise<unknown>;
  alarm(): Promise<void>;
}

export interface ObjectSetup {
  kind: "dag" | "task";
  name: string;
  clock: VirtualClock;
  conditions: Conditions;
  createHost: (storage: ObjectStorage, process: Process) => Host;
}

const ALARM_RETRIES = 6;
const FIRST_ALARM_RETRY_MS = 2_000;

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
    const { conditions } = this.#setup;
    const { host, process } = this.#wake();
    try {
      return await process.serve(async () =>
        conditions.copy(await host.call(command as never, conditions.copy(input) as never)),
      );
    } finally {
      if (process.alive) this.store.makeDurable();
    }
  }

  /** Drops the host and the writes that were not yet durable. Calls in progress reject. */
  evict(): void {
    this.#life?.process.kill();
  }

  #wake(): { host: Host; process: Process } {
    if (this.#life?.process.alive) return this.#life;
    const { kind, name, clock, createHost } = this.#setup;
    const process = new Process(kind, name, clock);
    process.passOutputGate = () => this.store.makeDurable();
    process.onKill(() => {
      this.store.rollBack();
      this.#followAlarm();
    });
    return (this.#life = { host: createHost(this.#storageFor(process), process), process });
  }

  #storageFor(process: Process): ObjectStorage {
    const store = (): MemoryStore => {
      if (!process.alive) throw new Error("This object was reset.");
      return this.store;
    };
    const { conditions, name } = this.#setup;
    const wait = <Result>(command: string, perform: () => Result): Promise<Result> =>
      process.waitFor(() =>
        conditions.carry({ from: process, to: "storage", name, command, input: null }, async () => perform()),
      );
    return {
      get: (key) => store().get(key),
      put: (key, value) => store().put(key, value),
      delete: (key) => store().delete(key),
      list: (range) => store().list(range),
      transaction: (action) => {
        try {
          return store().transaction(action);
        } finally {
          this.#followAlarm();
        }
      },
      sync: () => wait("sync", () => store().makeDurable()),
      // No other event gets in while an object awaits its own storage.
      getAlarm: () => process.waitFor(async () => store().alarmAtMs),
      setAlarm: (atMs) => {
        store().setAlarm(atMs);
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
    const { clock, conditions } = this.#setup;
    const [firstMs, ...repeatsMs] = conditions.alarmDelays();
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
      await process.serve(() => host.alarm());
      this.store.makeDurable();
      this.#alarmRetries = 0;
    } catch (error) {
      if (process.alive) this.#setup.conditions.crashed(process, error);
      this.#retryAlarm();
    }
    this.#alarmRunning = false;
    this.#followAlarm();
  }

  /** As on Cloudflare: an alarm that the handler set replaces the retries, and after six the alarm is gone. */
  #retryAlarm(): void {
    if (this.store.alarmAtMs !== null || this.#alarmRetries >= ALARM_RETRIES) this.#alarmRetries = 0;
    else this.store.alarmAtMs = this.#setup.clock.nowMs + FIRST_ALARM_RETRY_MS * 2 ** this.#alarmRetries++;
  }
}
