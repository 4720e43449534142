import { VirtualClock } from "../../src/testing/platform/clock.ts";
import { VirtualPlatform } from "../../src/testing/platform/platform.ts";
import { Faults } from "./faults.ts";
import { drawPlan, START_MS, type Plan } from "./plan.ts";
import { Random } from "./random.ts";
import { Storm } from "./storm.ts";
import { Witness } from "./witness.ts";
import { definePlan } from "./workload.ts";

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
  | "no-crash";

export interface Violation {
  guarantee: Guarantee;
  message: string;
}

/** All that belongs to one seed. */
export class World {
  readonly clock = new VirtualClock(START_MS);
  readonly violations: Violation[] = [];
  readonly tracing: boolean;
  readonly random: Random;
  readonly plan: Plan;
  readonly faults: Faults;
  readonly witness: Witness;
  readonly storm: Storm;
  readonly platform: VirtualPlatform;

  constructor(seed: number, tracing: boolean) {
    this.tracing = tracing;
    this.random = new Random(seed);
    this.plan = drawPlan(this.random);
    this.faults = new Faults(this.random, (text) => this.trace(text));
    this.witness = new Witness(this);
    this.storm = new Storm(this);
    this.platform = new VirtualPlatform(definePlan(this, this.plan), this.clock, this.storm);
  }

  trace(text: string): void {
    if (this.tracing) console.log(`${((this.clock.nowMs - START_MS) / 1000).toFixed(3)} ${text}`);
  }

  violate(guarantee: Guarantee, message: string): void {
    this.trace(`VIOLATION ${guarantee}: ${message}`);
    this.violations.push({ guarantee, message });
  }
}
