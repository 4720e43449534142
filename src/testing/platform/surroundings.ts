import type { Model } from "../model/model.ts";
import type { Meter } from "../usage/meter.ts";
import type { VirtualClock } from "./clock.ts";
import type { Call, Conditions } from "./conditions.ts";

/** What the parts of one virtual platform share. */
export interface Surroundings {
  clock: VirtualClock;
  conditions: Conditions;
  meter: Meter;
  /** Without it, nothing takes time and only the wall time is limited. */
  model: Model | undefined;
}

/** Has a process wait for a call, which meets the model's delays on its way and the conditions' faults on arrival. */
export function carry<Result>(around: Surroundings, call: Call, perform: () => Promise<Result>): Promise<Result> {
  const { conditions, model } = around;
  return call.from.waitFor(() => {
    if (model) return model.carry(call, () => conditions.carry(call, perform));
    if (call.to !== "queue" && call.to !== "storage") call.from.passOutputGate();
    return conditions.carry(call, perform);
  });
}
