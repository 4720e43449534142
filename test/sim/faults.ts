import type { Random } from "./random.ts";

/** How likely each fault is at each chance to strike, before a seed scales it. */
const baseRates = {
  messageLost: 0.12,
  messageDoubled: 0.12,
  messageLate: 0.15,
  consumerDiesBeforeCall: 0.025,
  consumerDiesAfterCall: 0.025,
  consumerDiesInTask: 0.05,
  replyLost: 0.04,
  overloaded: 0.04,
  callSlow: 0.03,
  evictedBeforeAwait: 0.02,
  evictedAfterAwait: 0.02,
  evictedAtAnyTime: 0.03,
  alarmLate: 0.06,
  alarmRepeated: 0.06,
  alarmDropped: 0.03,
  cronMissed: 0.3,
  cronDoubled: 0.3,
  historyFailsBeforeCommit: 0.1,
  historyFailsAfterCommit: 0.1,
  historyDownForAnHour: 0.004,
};
export type RandomFault = keyof typeof baseRates;

export const interventions = [
  "deploy",
  "cancel",
  "clear",
  "mark",
  "deleteRun",
  "resetCircuit",
  "openCircuit",
  "replay",
  "resizePool",
  "pause",
  "backfill",
] as const;
export type Intervention = (typeof interventions)[number];

export type FaultKind = RandomFault | Intervention | "messageOutOfOrder";
export type FaultCounts = Partial<Record<FaultKind, number>>;

export const faultKinds = [...Object.keys(baseRates), ...interventions, "messageOutOfOrder"] as FaultKind[];

/** Each seed has only some kinds of fault, so that a common one does not hide what a rare one would show. */
export class Faults {
  active = true;
  readonly fired: FaultCounts = {};
  /** When a fault last struck that can hold up a task. */
  lastDelayAtMs = -Infinity;
  readonly #random: Random;
  readonly #clock: { nowMs: number };
  readonly #rates = new Map<string, number>();
  readonly #trace: (text: string) => void;

  constructor(random: Random, clock: { nowMs: number }, trace: (text: string) => void) {
    this.#random = random;
    this.#clock = clock;
    this.#trace = trace;
    const share = random.pick([0.15, 0.4, 0.4, 0.9]);
    for (const [kind, rate] of Object.entries(baseRates)) {
      if (random.chance(share)) this.#rates.set(kind, rate * random.pick([0.5, 1, 3]));
    }
  }

  strikes(kind: RandomFault): boolean {
    const rate = this.#rates.get(kind);
    if (!this.active || rate === undefined || !this.#random.chance(rate)) return false;
    this.count(kind);
    if (!/^(cron|history)|Doubled|Repeated/.test(kind)) this.lastDelayAtMs = this.#clock.nowMs;
    return true;
  }

  count(kind: FaultKind): void {
    this.fired[kind] = (this.fired[kind] ?? 0) + 1;
    this.#trace(`FAULT ${kind}`);
  }
}
