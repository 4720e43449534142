import type { CircuitSnapshot } from "../../contract/history.ts";
import { ObjectState } from "../kernel/object-state.ts";
import type { InstanceAddress } from "../../contract/protocol.ts";
import type { PoolSpec } from "../../contract/spec.ts";
import { firstTime, listJson, NEVER, type Store } from "../kernel/store.ts";

/** An instance, as a TaskObject knows it. */
export interface Caller extends InstanceAddress {
  dagId: string;
}

export const callerOf = (dagId: string, { runId, taskId, mapIndex, token }: InstanceAddress): Caller => ({
  dagId,
  runId,
  taskId,
  mapIndex,
  token,
});

export const instanceKey = ({ dagId, runId, taskId, mapIndex }: Caller): string =>
  `${dagId}/${runId}/${taskId}/${mapIndex}`;

export interface Circuit extends Omit<CircuitSnapshot, "waiting"> {
  epoch: number;
  /** Its end was then set by hand too, and does not follow `resetDelay`. */
  openedByHand?: boolean;
  /** A revoked probe may still be running, so not even its own instance gets the turn until it has stopped. */
  probe?: { key: string; token: number; expiresAt: number; revoked?: true };
  /** A probe that was rescheduled hands its turn on only then. */
  nextProbeAt?: number;
  /** The next group of waiters to let go. */
  release?: { at: number; size: number };
}

export interface Pool {
  spec: PoolSpec;
  /** A size set by hand. It lapses when the size in the code changes. */
  resizedTo?: number;
  heldUntil?: number;
  /** Recent starts, for the rate limit: when each group stops counting, and its size. */
  starts: [until: number, count: number][];
}

export interface Holder extends Caller {
  since: number;
  expiresAt: number;
  /** Set aside for a waiter that is being woken. */
  reserved?: true;
}

interface GuardMeta {
  /** The last batch of notices heard from each DAG. */
  heard: [dagId: string, seq: number][];
  waiting: number;
  circuit?: Circuit;
  circuitUnsent?: true;
  pool?: Pool;
}

export const prefixes = { line: "line/", place: "place/", slot: "slot/", wake: "wake/", alert: "alert/" } as const;

/** One TaskObject: a task's reschedule counters and its circuit, or a shared circuit, or a pool. */
export class GuardState extends ObjectState<GuardMeta> {
  readonly name: string;
  readonly raisesAlerts: boolean;
  /** By storage key. */
  readonly holders: Map<string, Holder>;
  /** No wake-up or alert is due before these, and none is sent before `pausedUntil`. */
  wakeDueAt: number;
  alertDueAt: number;
  pausedUntil = 0;
  failedSends = 0;

  constructor(store: Store, now: number, name: string, raisesAlerts: boolean) {
    super(store, now, { heard: [], waiting: 0 });
    this.name = name;
    this.raisesAlerts = raisesAlerts;
    this.holders = new Map(listJson<Holder>(store, { prefix: prefixes.slot, limit: NEVER }));
    this.wakeDueAt = firstTime(store, prefixes.wake);
    this.alertDueAt = firstTime(store, prefixes.alert);
    if (this.meta.circuitUnsent) this.outbox.schedule(now);
  }

  /** For a change that the list of circuits shows. */
  circuitChanged(): void {
    this.metaChanged = this.meta.circuitUnsent = true;
    this.outbox.schedule(this.now);
  }

  audit(actor: string, action: string, detail: string, dagId?: string): void {
    this.outbox.add({
      kind: "audit",
      id: `${this.name}/${this.nextId()}`,
      atMs: this.now,
      actor,
      action,
      dagId,
      detail,
    });
  }
}
