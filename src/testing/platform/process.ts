import { createAsyncContext } from "../../consumer/steps/async-context.ts";
import type { VirtualClock } from "./clock.ts";
import { Thread } from "./thread.ts";

export type ProcessKind = "dag" | "task" | "consumer" | "runner" | "client";

/** What the callers of a killed process get. */
export class Reset extends Error {}

const running = createAsyncContext<Process>();

/** The process whose code is running, also after an await. */
export const currentProcess = (): Process | undefined => running.getStore();

/** One life of an object in memory, or one invocation of a Worker. Once it is killed, nothing that it awaits goes on. */
export class Process {
  alive = true;
  readonly kind: ProcessKind;
  readonly name: string;
  readonly thread: Thread;
  /** Called before anything but a queue message leaves: an object's writes become durable first. */
  passOutputGate: () => void = () => {};
  /** Where commits take time: when its latest write will be durable. */
  committedAtMs = -Infinity;
  /** Told when it comes to have a request, a call or a timer under way, and when it has none left. */
  onActive: (isActive: boolean) => void = () => {};
  readonly #clock: VirtualClock;
  readonly #killListeners = new Set<(reason: Error) => void>();
  readonly #underWay = new Set<object>();
  /** Kept here and not by the clock, so that a killed process's memory is freed. */
  readonly #timers = new Map<object, () => void>();

  constructor(kind: ProcessKind, name: string, clock: VirtualClock) {
    this.kind = kind;
    this.name = name;
    this.thread = new Thread(clock);
    this.#clock = clock;
  }

  kill(): void {
    this.alive = false;
    if (this.#underWay.size > 0) this.onActive(false);
    this.#underWay.clear();
    this.#timers.clear();
    if (this.#killListeners.size === 0) return;
    const reason = new Reset(`The ${this.kind} "${this.name}" was reset.`);
    for (const listener of this.#killListeners) listener(reason);
    this.#killListeners.clear();
  }

  /** It does nothing more, but its callers find out only when what it is computing would have ended. */
  killWhenFree(): void {
    this.alive = false;
    this.#clock.setTimer(this.thread.busyForMs, () => this.kill());
  }

  onKill(listener: () => void): void {
    this.#killListeners.add(listener);
  }

  setTimer(delayMs: number, fire: () => void): () => void {
    const end = this.#begin();
    this.#timers.set(end, fire);
    const cancel = this.thread.setTimer(delayMs, () => {
      const due = this.#timers.get(end);
      this.#timers.delete(end);
      if (this.alive && due) running.run(this, due);
      end();
    });
    return () => {
      cancel();
      this.#timers.delete(end);
      end();
    };
  }

  /** Hands it the answer to some I/O, once its thread is free. */
  receive(handle: () => void): void {
    this.thread.receive(() => this.alive && handle());
  }

  /** For the process itself: starts `action`, and settles as it does unless the process dies first. */
  waitFor<Result>(action: () => Promise<Result>): Promise<Result> {
    return new Promise((resolve, reject) => {
      if (!this.alive) return;
      const end = this.#begin();
      void action()
        .then(
          (result) => this.receive(() => resolve(result)),
          (error: unknown) => this.receive(() => reject(error)),
        )
        .then(end);
    });
  }

  /** For its callers: settles as `work` does, and rejects if the process dies first. */
  serve<Result>(work: () => Promise<Result>): Promise<Result> {
    return new Promise((resolve, reject) => {
      const end = this.#begin();
      this.#killListeners.add(reject);
      void running
        .run(this, work)
        .then(
          (result) => this.alive && resolve(result),
          (error: unknown) => this.alive && reject(error),
        )
        .finally(() => {
          if (this.alive) this.#killListeners.delete(reject);
          end();
        });
    });
  }

  /** Returns a function that marks the end of what began. */
  #begin(): () => void {
    const end = (): void => {
      if (this.#underWay.delete(end) && this.#underWay.size === 0) this.onActive(false);
    };
    if (this.alive && this.#underWay.add(end).size === 1) this.onActive(true);
    return end;
  }
}
