import { iso } from "../engine/kernel/values/text.ts";
import type { CircuitEventKind, CircuitView, PoolView } from "../contract/views/guards.ts";
import type { Duration } from "../define/options/kinds.ts";
import {
  type Circuit,
  type ReplayResult,
  openCircuit,
  readCircuit,
  replayCircuit,
  resetCircuit,
  syncCircuit,
} from "../operations/circuits.ts";
import { readPool, resizePool } from "../operations/pools.ts";
import { ACTOR, type Driver } from "./driver.ts";

export interface TestCircuit {
  get(): Promise<CircuitView>;
  /** With neither `until` nor `duration`, it stays open until it is reset. */
  open(options?: { reason?: string; until?: string; duration?: Duration }): Promise<CircuitView>;
  reset(): Promise<CircuitView>;
  /** Runs again what the circuit skipped. */
  replay(): Promise<ReplayResult>;
  /** Oldest first. */
  history(): Promise<{ at: string; event: CircuitEventKind; reason: string; actor: string | null }[]>;
}

export interface TestPool {
  get(): Promise<PoolView>;
  /** Null goes back to the size in the code. */
  resize(slots: number | null): Promise<PoolView>;
}

export const testCircuit = (driver: Driver, circuit: Circuit): TestCircuit => ({
  get: () => driver.act((service) => readCircuit(service, circuit)),
  open: (options = {}) => driver.act((service) => openCircuit(service, circuit, options, ACTOR)),
  reset: () => driver.act((service) => resetCircuit(service, circuit, ACTOR)),
  replay: () => driver.act((service) => replayCircuit(service, circuit, ACTOR)),
  async history() {
    await driver.act((service) => syncCircuit(service, circuit));
    return driver.platform.history
      .read("circuitEvent")
      .filter(({ name }) => name === circuit.name)
      .toSorted((a, b) => a.seq - b.seq)
      .map(({ atMs, event, reason, actor = null }) => ({ at: iso(atMs), event, reason, actor }));
  },
});

export const testPool = (driver: Driver, pool: string): TestPool => ({
  get: () => driver.act((service) => readPool(service, pool)),
  resize: (slots) => driver.act((service) => resizePool(service, pool, slots, ACTOR)),
});
