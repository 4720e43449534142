import type { QueueMessage } from "../../src/contract/protocol.ts";
import type { LogLevel } from "../../src/contract/states.ts";
import type { Call, Conditions } from "../../src/testing/platform/conditions.ts";
import type { Process } from "../../src/testing/platform/process.ts";
import type { Stage } from "./stage.ts";

const HOUR_MS = 3_600_000;

/** A platform that misbehaves in every way that Cloudflare may. */
export class Storm implements Conditions {
  historyDownUntilMs = 0;
  readonly #world: Stage;
  readonly #maxLatencyMs: number;
  #lastArrivalMs = 0;

  constructor(world: Stage) {
    this.#world = world;
    this.#maxLatencyMs = world.random.pick([0, 3, 40, 300]);
  }

  /** Tasks learn from their `env` which invocation they run in. */
  env(process: Process): object {
    return { process: () => process };
  }

  async carry<Result>(call: Call, perform: () => Promise<Result>): Promise<Result> {
    const { faults } = this.#world;
    if (this.#dies(call.from, "consumerDiesBeforeCall", "evictedBeforeAwait")) throw new Error("Died.");
    const outMs = this.#latencyMs(call);
    if (outMs > 0) await this.#sleep(outMs);
    if (this.#refuses(call)) throw new Error("Injected: the call did not arrive.");
    this.#evictSoon(call);
    const result = await this.#world.observe(call, perform);
    if (this.#dies(call.from, "consumerDiesAfterCall", "evictedAfterAwait")) throw new Error("Died.");
    if (call.to === "storage") return result;
    if (faults.strikes(call.to === "history" ? "historyFailsAfterCommit" : "replyLost")) {
      throw new Error("Injected: the reply was lost.");
    }
    const backMs = this.#latencyMs(call);
    if (backMs > 0) await this.#sleep(backMs);
    return result;
  }

  /** Several times faster than structuredClone on these small values, which are all plain data. */
  copy<Value>(value: Value): Value {
    if (typeof value !== "object" || value === null) return value;
    if (Array.isArray(value)) return value.map((item: unknown) => this.copy(item)) as Value;
    const copy = { ...value };
    for (const key in copy) if (typeof copy[key] === "object") copy[key] = this.copy(copy[key]);
    return copy;
  }

  deliveries(messages: QueueMessage[]): { delayMs: number; messages: QueueMessage[] }[] {
    const { faults, random, clock } = this.#world;
    const arriving = messages.flatMap((message) => {
      if (faults.strikes("messageLost")) return [];
      return faults.strikes("messageDoubled") ? [message, message] : [message];
    });
    const batches = arriving.length > 1 && random.chance(0.3) ? [arriving] : arriving.map((message) => [message]);
    return batches.map((batch) => {
      const delayMs = random.int(0, faults.strikes("messageLate") ? 60_000 : this.#maxLatencyMs);
      if (clock.nowMs + delayMs < this.#lastArrivalMs) faults.count("messageOutOfOrder");
      this.#lastArrivalMs = clock.nowMs + delayMs;
      return { delayMs, messages: batch };
    });
  }

  alarmDelays(): number[] {
    const { faults, random } = this.#world;
    if (faults.strikes("alarmDropped")) return [];
    const delayMs = faults.strikes("alarmLate") ? random.int(1, 60_000) : 0;
    return faults.strikes("alarmRepeated") ? [delayMs, delayMs + random.int(0, 3_000)] : [delayMs];
  }

  log(level: LogLevel, event: string, fields: Record<string, unknown>): void {
    const text = `${level} ${event} ${JSON.stringify(fields)}`;
    this.#world.trace(`log ${text}`);
    if (level === "error" && !/Injected|was reset|Died|channel is down|TimeoutError/.test(text))
      this.#world.violate("no-crash", text);
  }

  crashed(process: Process, error: unknown): void {
    this.#world.sawError(`${process.kind} ${process.name}`, error);
  }

  #dies(
    process: Process,
    consumerFault: "consumerDiesBeforeCall" | "consumerDiesAfterCall",
    objectFault: "evictedBeforeAwait" | "evictedAfterAwait",
  ): boolean {
    if (process.kind === "client" || !process.alive) return false;
    const isObject = process.kind === "dag" || process.kind === "task";
    if (this.#world.faults.strikes(isObject ? objectFault : consumerFault)) process.kill();
    return !process.alive;
  }

  #refuses({ to }: Call): boolean {
    const { faults, clock } = this.#world;
    if (to === "storage") return false;
    if (to !== "history") return faults.strikes("overloaded");
    if (faults.strikes("historyDownForAnHour")) this.historyDownUntilMs = clock.nowMs + HOUR_MS;
    return clock.nowMs < this.historyDownUntilMs || faults.strikes("historyFailsBeforeCommit");
  }

  /** Reaches the awaits that are no call, such as a reply held on a timer, and objects at rest. */
  #evictSoon({ to, name }: Call): void {
    const { faults, clock, random, platform } = this.#world;
    if ((to !== "dag" && to !== "task") || !faults.strikes("evictedAtAnyTime")) return;
    clock.setTimer(random.int(0, random.pick([3, 3_000])), () => platform.objects[to].get(name)?.evict());
  }

  #latencyMs({ to }: Call): number {
    const { faults, random } = this.#world;
    if (to !== "storage" && faults.strikes("callSlow")) return random.int(1, random.pick([3_000, 45_000]));
    if (!faults.active || random.chance(0.5)) return 0;
    return random.int(0, to === "storage" ? Math.min(this.#maxLatencyMs, 20) : this.#maxLatencyMs);
  }

  #sleep(delayMs: number): Promise<void> {
    return new Promise((resolve) => this.#world.clock.setTimer(delayMs, resolve));
  }
}
