import { digest } from "../../engine/kernel/values/digest.ts";
import type { VirtualClock } from "../platform/clock.ts";
import type { Call } from "../platform/conditions.ts";
import type { Process } from "../platform/process.ts";
import type { Meter } from "../usage/meter.ts";
import { Budget } from "./budget.ts";
import type { ModelSettings } from "./options.ts";

/** What things take on Cloudflare, and what it allows. Faults are no part of it: `Conditions` adds those on top. */
export class Model {
  readonly settings: ModelSettings;
  readonly #clock: VirtualClock;
  readonly #meter: Meter;
  readonly #budgets = new WeakMap<Process, Budget>();
  /** By object: when the check that its name is new was done, or will be. */
  readonly #createdAtMs = new Map<string, number>();
  #draws = 0;

  constructor(settings: ModelSettings, clock: VirtualClock, meter: Meter) {
    this.settings = settings;
    this.#clock = clock;
    this.#meter = meter;
  }

  budgetOf(process: Process): Budget {
    const budget = this.#budgets.get(process) ?? new Budget(process, this.settings, this.#clock, this.#meter);
    this.#budgets.set(process, budget);
    return budget;
  }

  alarmDelayMs(): number {
    const { alarmDelay, lateAlarms, lateAlarmDelay } = this.settings;
    return alarmDelay + (lateAlarms > 0 && this.#draw() < lateAlarms ? this.#draw() * lateAlarmDelay : 0);
  }

  /** Takes a call to its target, where `perform` gives it effect, and the answer back. */
  async carry<Result>(call: Call, perform: () => Promise<Result>): Promise<Result> {
    const { from, to } = call;
    const budget = this.budgetOf(from);
    // A client stands for any number of requests from outside.
    const isLimited = from.kind !== "client" && to !== "storage";
    if (isLimited && to === "history") budget.d1Queries(1);
    else if (isLimited) budget.subrequests(1);
    await this.#leave(call);
    if (to === "storage") return perform();
    const needsConnection = isLimited && (to === "queue" || to === "history" || this.settings.callsUseConnections);
    if (!needsConnection) return this.#travel(call, perform);
    let close = (): void => {};
    await new Promise<void>((resolve) => (close = budget.connections.open(() => from.alive && resolve())));
    return this.#travel(call, perform).finally(close);
  }

  /** Never resolves if the caller dies first. Cloudflare does not promise that a queue message waits for a commit. */
  async #leave({ from, to }: Call): Promise<void> {
    const commitsForMs = to === "queue" ? 0 : from.committedAtMs - this.#clock.nowMs;
    // Code that computes straight after making a call holds that call back too.
    await this.#clock.sleep(commitsForMs);
    if (from.thread.busyForMs > 0) await this.#clock.sleep(from.thread.busyForMs);
    if (!from.alive) return new Promise(() => {});
    if (to !== "queue") from.passOutputGate();
  }

  async #travel<Result>(call: Call, perform: () => Promise<Result>): Promise<Result> {
    const [outMs, backMs] = this.#legsMs(call);
    await this.#clock.sleep(outMs);
    const creatingMs = this.#creatingMs(call);
    if (creatingMs > 0) await this.#clock.sleep(creatingMs);
    return perform().finally(() => this.#clock.sleep(backMs));
  }

  #legsMs({ from, to }: Call): [outMs: number, backMs: number] {
    const { queueSendTime, d1Time, callTime, runnerCallTime, commitTime } = this.settings;
    if (to === "queue") return [0, queueSendTime];
    const bothMs = to === "history" ? d1Time : from.kind === "runner" || to === "runner" ? runnerCallTime : callTime;
    return [Math.floor(bothMs / 2), Math.ceil(bothMs / 2) + (to === "runner" ? commitTime : 0)];
  }

  #creatingMs({ to, name, input }: Call): number {
    if (to === "queue" || to === "history") return 0;
    const object = to === "runner" ? `${to}/${name}/${String(input)}` : `${to}/${name}`;
    const createdAtMs = this.#createdAtMs.get(object) ?? this.#clock.nowMs + this.settings.newObjectTime;
    this.#createdAtMs.set(object, createdAtMs);
    return createdAtMs - this.#clock.nowMs;
  }

  /** From 0 up to 1. */
  #draw(): number {
    return Number.parseInt(digest(`${this.settings.seed}/${this.#draws++}`).slice(0, 8), 16) / 2 ** 32;
  }
}
