import type { Call } from "../../src/testing/platform/conditions.ts";
import { VirtualPlatform } from "../../src/testing/platform/platform.ts";
import { drawModel } from "./model.ts";
import { Faults } from "./faults.ts";
import { drawPlan, type Plan } from "./plan.ts";
import { Stage } from "./stage.ts";
import { Storm } from "./storm.ts";
import { Witness } from "./witness.ts";
import { definePlan } from "./workload.ts";

/** All that belongs to one seed of the delivery workload. */
export class World extends Stage {
  readonly plan: Plan;
  readonly faults: Faults;
  readonly witness: Witness;
  readonly storm: Storm;
  readonly platform: VirtualPlatform;

  constructor(seed: number, tracing: boolean) {
    super(seed, tracing);
    this.plan = drawPlan(this.random);
    this.faults = new Faults(this.random, this.clock, (text) => this.trace(text));
    this.witness = new Witness(this);
    this.storm = new Storm(this);
    this.platform = new VirtualPlatform(definePlan(this, this.plan), this.clock, this.storm, drawModel(seed));
  }

  observe<Result>(call: Call, perform: () => Promise<Result>): Promise<Result> {
    return this.witness.observe(call, perform);
  }
}
