import { Refusal } from "../../src/engine/kernel/refusal.ts";
import { promisesSettled, VirtualClock } from "../../src/testing/platform/clock.ts";
import type { Sizes } from "../../src/contract/sizes.ts";
import type { Definitions } from "../../src/define/definition.ts";
import { resolveDefinitions } from "../../src/define/scheduler/options.ts";
import type { Call } from "../../src/testing/platform/conditions.ts";
import type { VirtualPlatform } from "../../src/testing/platform/platform.ts";
import type { FaultCounts, Faults } from "./faults.ts";
import type { SituationCounts } from "./meaning/situations.ts";
import { START_MS } from "./plan.ts";
import { Random } from "./random.ts";
import { drawSizes } from "./sizes.ts";

/** Far more than any seed needs, so reaching it means that something spins. */
const MOST_EVENTS = 60_000;

export type Guarantee =
  | "runs-finish"
  | "one-result"
  | "one-run"
  | "reschedule-bounds"
  | "circuit"
  | "caps"
  | "history"
  | "graph-order"
  | "notifications"
  | "platform-limits"
  | "no-crash"
  | "idle"
  | "inputs"
  | "keys"
  | "params"
  | "events"
  | "repairs"
  | "intervals"
  | "steps"
  | "children"
  | "state"
  | "teardowns";

export interface Violation {
  guarantee: Guarantee;
  message: string;
}

export interface SeedResult {
  violations: Violation[];
  fired: FaultCounts;
  judged?: SituationCounts;
  runs: number;
  executions: number;
}

/** What a seed has, whatever its workload. */
export abstract class Stage {
  readonly clock = new VirtualClock(START_MS);
  readonly violations: Violation[] = [];
  readonly seed: number;
  readonly tracing: boolean;
  readonly random: Random;
  abstract readonly faults: Faults;
  abstract readonly platform: VirtualPlatform;
  readonly #sizes: Sizes;
  #events = 0;

  constructor(seed: number, tracing: boolean) {
    this.seed = seed;
    this.tracing = tracing;
    this.random = new Random(seed);
    this.#sizes = drawSizes(seed);
  }

  /** With this seed's sizes, and with every invariant checked after every commit. */
  define(options: Parameters<typeof resolveDefinitions>[0]): Definitions {
    const definitions = resolveDefinitions(options);
    return { ...definitions, settings: { ...definitions.settings, sizes: this.#sizes, invariants: "all" } };
  }

  /** Sees each call at the moment when it takes effect, also one whose reply is then lost. */
  abstract observe<Result>(call: Call, perform: () => Promise<Result>): Promise<Result>;

  async runUntil(limitMs: number): Promise<void> {
    do {
      if (++this.#events > MOST_EVENTS) throw new Error("The engine never comes to rest.");
      await promisesSettled();
    } while (this.clock.fireNext(limitMs));
  }

  trace(text: string): void {
    if (this.tracing) console.log(`${((this.clock.nowMs - START_MS) / 1000).toFixed(3)} ${text}`);
  }

  violate(guarantee: Guarantee, message: string): void {
    this.trace(`VIOLATION ${guarantee}: ${message}`);
    this.violations.push({ guarantee, message });
  }

  sawError(where: string, error: unknown): void {
    if (error instanceof Refusal || /Injected|was reset/.test(String(error))) return;
    this.violate("no-crash", `${where} threw ${error instanceof Error ? error.stack : String(error)}`);
  }
}
