import type { CircuitEvent, Replay } from "../contract/routes/circuits.ts";
import type { CircuitView, PoolView } from "../contract/views/guards.ts";
import type { Duration } from "../define/options/kinds.ts";
import { allItems, type Operator } from "./operator.ts";

export interface TestCircuit {
  get(): Promise<CircuitView>;
  /** With neither `until` nor `duration`, it stays open until it is reset. */
  open(options?: { reason?: string; until?: string; duration?: Duration }): Promise<CircuitView>;
  reset(): Promise<CircuitView>;
  /** Runs again what the circuit skipped. */
  replay(): Promise<Replay>;
  /** Oldest first. */
  history(): Promise<CircuitEvent[]>;
}

export interface TestPool {
  /** With a `key`, that key's share. */
  get(key?: string): Promise<PoolView>;
  /** Null goes back to the size in the code. */
  resize(slots: number | null): Promise<PoolView>;
}

export function testCircuit({ ask }: Operator, dagId: string, taskId: string, key: string | undefined): TestCircuit {
  const circuit = { dagId, taskId, query: { key } };
  return {
    get: () => ask("getCircuit", circuit),
    open: (body) => ask("openCircuit", { ...circuit, body }),
    reset: () => ask("resetCircuit", circuit),
    replay: () => ask("replayCircuit", circuit),
    history: async () => (await allItems(() => ask("listCircuitHistory", circuit))).reverse(),
  };
}

export const testPool = ({ ask }: Operator, name: string): TestPool => ({
  get: (key) => ask("getPool", { name, query: { key } }),
  resize: (slots) => ask("resizePool", { name, body: { slots } }),
});
