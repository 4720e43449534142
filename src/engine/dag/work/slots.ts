import type { TaskSpec } from "../../../contract/spec.ts";
import type { ObjectState } from "../../kernel/storage/object-state.ts";
import { listJson, NEVER, putJson } from "../../kernel/storage/store.ts";
import type { Instance } from "../model/run.ts";
import { prefixes } from "../storage/keys.ts";

interface RevokedLease {
  token: number;
  taskId: string;
  until: number;
}

/** The slots of the tasks with `concurrency`. One is used by each instance that is queued or leased. */
export class Slots {
  readonly #state: ObjectState;
  readonly #specs: ReadonlyMap<string, TaskSpec>;
  readonly #used = new Map<string, number>();
  /** Leases that were taken away. Their code may still be running, and so still uses a slot. */
  readonly #revoked = new Map<number, RevokedLease>();
  readonly #holders = new Map<string, Set<Instance>>();
  readonly #freed = new Set<string>();

  constructor(state: ObjectState, specs: ReadonlyMap<string, TaskSpec>) {
    this.#state = state;
    this.#specs = specs;
    for (const [, lease] of listJson<RevokedLease>(state.store, { prefix: prefixes.revoked, limit: NEVER }))
      this.#hold(lease);
  }

  get dueAt(): number {
    let at = NEVER;
    for (const { until } of this.#revoked.values()) at = Math.min(at, until);
    return at;
  }

  /** Without those of revoked leases. */
  usedByInstances(taskId: string): number {
    return (
      (this.#used.get(taskId) ?? 0) - [...this.#revoked.values()].filter((lease) => lease.taskId === taskId).length
    );
  }

  hasFree(taskId: string): boolean {
    return (this.#used.get(taskId) ?? 0) < (this.#specs.get(taskId)?.concurrency ?? Infinity);
  }

  /** A slot that this commit has freed belongs to those who were already waiting. */
  hasSpare(taskId: string): boolean {
    return this.hasFree(taskId) && !this.#freed.has(taskId);
  }

  /** Whether code that began by then may still be running in one of the task's slots. */
  isInUseSince(taskId: string, atMs: number): boolean {
    const holders = this.#holders.get(taskId) ?? new Set();
    if ((this.#used.get(taskId) ?? 0) > holders.size) return true;
    return holders.values().some(({ lease }) => lease !== undefined && lease.claimedAt <= atMs);
  }

  count(instance: Instance, sign: 1 | -1): void {
    const { spec } = instance;
    if (spec?.concurrency === undefined) return;
    this.#use(spec.id, sign);
    const holders = this.#holders.get(spec.id) ?? new Set();
    if (sign > 0) this.#holders.set(spec.id, holders.add(instance));
    else holders.delete(instance);
  }

  noteFreed(taskId: string): void {
    this.#freed.add(taskId);
  }

  /** Calls `fill` for each task that may have a free slot since the last time. */
  drainFreed(fill: (taskId: string) => void): void {
    if (this.#freed.size === 0) return;
    for (const taskId of this.#freed) fill(taskId);
    this.#freed.clear();
  }

  keepForRevoked(lease: RevokedLease): void {
    putJson(this.#state.store, prefixes.revoked + lease.token, lease);
    this.#hold(lease);
  }

  freeRevoked(token: number): void {
    const lease = this.#revoked.get(token);
    if (!lease) return;
    this.#revoked.delete(token);
    this.#state.store.delete(prefixes.revoked + token);
    this.#use(lease.taskId, -1);
  }

  freeExpired(): void {
    for (const { token, until } of this.#revoked.values()) if (until <= this.#state.now) this.freeRevoked(token);
  }

  #hold(lease: RevokedLease): void {
    this.#revoked.set(lease.token, lease);
    this.#use(lease.taskId, 1);
  }

  #use(taskId: string, sign: 1 | -1): void {
    this.#used.set(taskId, (this.#used.get(taskId) ?? 0) + sign);
    if (sign < 0) this.#freed.add(taskId);
  }
}
