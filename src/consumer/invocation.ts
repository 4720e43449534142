import { limits } from "../contract/limits.ts";
import type { ExchangeReply } from "../contract/protocol.ts";
import type { PoolSpec } from "../contract/spec.ts";
import type { Definitions } from "../define/definition.ts";
import { isOverload } from "../engine/kernel/overload.ts";
import type { Runtime } from "../engine/kernel/runtime.ts";
import { createMask } from "../engine/kernel/secrets/mask.ts";
import { withinLimit } from "../engine/kernel/time/time-limit.ts";
import { describeThrown } from "../engine/kernel/values/thrown.ts";

/** The platform's 15 minutes, less time for a retry policy and the last report. */
const LIFETIME_MS = 15 * 60_000 - 45_000;
/** Subrequests are budgeted per invocation, and nothing says how many are left. So tasks are counted. */
const MAX_TASKS = 1_000;
const MAX_TASKS_WITH_IO = 100;
const MAX_CALLS = 800;

/** What the consumers of one queue batch or one runner's alarm share: its connections, its budgets and its time. */
export class Invocation {
  readonly runtime: Runtime;
  readonly definitions: Definitions;
  readonly ranOn: "queue" | "runner";
  readonly mask: (text: string) => string;
  readonly startedAt: number;
  /** Each consumer's way to start what it holds, for when another frees a slot. */
  readonly consumers = new Set<() => void>();
  freeSlots: number = limits.tasksInFlight;
  tasks = 0;
  tasksWithIo = 0;
  calls = 0;
  /** As the DagObjects have measured it. */
  cpuMs = 0;
  /** A task has met the end of a budget. */
  isSpent = false;
  /** As the last reply had them. */
  leaseMs: number;
  readonly #pools = new Map<string, PoolSpec>();
  readonly #lingering: Promise<unknown>[] = [];

  constructor(runtime: Runtime, definitions: Definitions, ranOn: "queue" | "runner") {
    this.runtime = runtime;
    this.definitions = definitions;
    this.ranOn = ranOn;
    this.mask = createMask(runtime.env, definitions.unmasked);
    this.startedAt = runtime.now();
    this.leaseMs = definitions.settings.leaseMs;
  }

  learnFrom({ leaseMs, pools = [], cpuMs = 0, leases, jobs }: ExchangeReply): void {
    this.leaseMs = leaseMs;
    this.cpuMs += cpuMs;
    this.tasks += leases.length + jobs.length;
    for (const [name, spec] of pools) this.#pools.set(name, spec);
  }

  /** The scheduler's own code may be newer than its objects'. A task Worker has none. */
  pool(name: string): PoolSpec | undefined {
    return this.definitions.pools.get(name) ?? this.#pools.get(name);
  }

  get timeLeftMs(): number {
    return this.startedAt + LIFETIME_MS - this.runtime.now();
  }

  /** How many more it may claim before it hands over to a new ticket. */
  get tasksLeft(): number {
    return this.isSpent || this.tasksWithIo >= MAX_TASKS_WITH_IO || this.calls >= MAX_CALLS
      ? 0
      : Math.max(0, MAX_TASKS - this.tasks);
  }

  /** Keeps the invocation going for a while for code whose signal has aborted, so that its `finally` can finish. */
  giveGrace(code: unknown): void {
    const ended = withinLimit(this.runtime, code, { limitMs: limits.graceMs, what: "The code", abort: () => {} });
    this.#lingering.push(Promise.allSettled([ended]));
  }

  /** The platform ends whatever is still running when the handler returns. */
  async end(): Promise<void> {
    while (this.#lingering.length > 0) await this.#lingering.pop();
  }

  sleep(delayMs: number): Promise<void> {
    return new Promise((resolve) => this.runtime.setTimer(delayMs, resolve));
  }

  /** For calls that are safe to repeat. */
  async withRetries<Result>(delaysMs: number[], call: () => Promise<Result>): Promise<Result> {
    for (let attempt = 0; ; attempt++) {
      try {
        this.calls++;
        return await call();
      } catch (error) {
        const delayMs = delaysMs[attempt];
        if (delayMs === undefined || isOverload(error)) throw error;
        await this.sleep(delayMs);
      }
    }
  }

  logFailure(event: string, error: unknown, fields: Record<string, unknown>): void {
    const { name, message } = describeThrown(error, this.mask);
    this.runtime.log("error", event, { ...fields, error: `${name}: ${message}` });
  }
}
