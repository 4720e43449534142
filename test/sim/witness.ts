// Records what crosses the platform and what users' code sees. The checks judge by this, never by the engine's insides.
import type { ClearInput, DagCommands, InputOf, RunChange } from "../../src/contract/commands.ts";
import type { AdmitRequest } from "../../src/contract/guard-protocol.ts";
import type { HistoryRecord, RunRecord } from "../../src/contract/history.ts";
import type { ExchangeReply, ExchangeRequest, GuardReply, GuardRequest } from "../../src/contract/protocol.ts";
import type { Call } from "../../src/testing/platform/conditions.ts";
import type { Process } from "../../src/testing/platform/process.ts";
import type { TaskPlan } from "./plan.ts";
import type { World } from "./world.ts";

interface Address {
  runId: string;
  taskId: string;
  mapIndex: number;
}

export const runKey = (dagId: string, runId: string): string => `${dagId}/${runId}`;
export const instanceKey = (dagId: string, { runId, taskId, mapIndex }: Address): string =>
  `${dagId}/${runId}/${taskId}/${mapIndex}`;

/** A circuit's or a pool's yes, which it gave between these two times. */
export interface Pass {
  name: string;
  poolKey?: string;
  fromMs: number;
  toMs: number;
}

export interface Parking extends AdmitRequest {
  dagId: string;
  step: number;
  wokenAtStep?: number;
}

/** One call of a task's code. Its `id` is in its output and in its error, so every result can be traced to it. */
export interface Execution extends Address {
  id: string;
  dagId: string;
  task: TaskPlan;
  tryNumber: number;
  inputs: Record<string, unknown>;
  item: unknown;
  idempotencyKey: string;
  process: Process;
  /** The name of the circuit that guards it. */
  circuit: string | undefined;
  passes: Pass[];
  startMs: number;
  /** When it returned, threw, was aborted or died with its invocation. */
  endMs: number;
  result?: "returned" | "threw";
  timedOut: boolean;
}

export class Witness {
  readonly executions: Execution[] = [];
  /** By execution id: the lease under which it was reported. */
  readonly reportedTokens = new Map<string, number>();
  /** By instance: its leases, in the order in which they left the object. */
  readonly leases = new Map<string, { token: number; step: number; atMs: number }[]>();
  /** By DAG and token: the requests that the pool has parked. */
  readonly parkings = new Map<string, Parking>();
  /** By instance: the step before which its latest clear had not begun. */
  readonly clearedAfterStep = new Map<string, number>();
  /** Runs on which an operator may have acted, whether or not an answer came back. */
  readonly repairedRuns = new Set<string>();
  /** DAGs whose finished runs a replay or a backfill may have opened again. */
  readonly reopenedDags = new Set<string>();
  /** By run: how many answers to a trigger said that they had made it. */
  readonly acceptedRuns = new Map<string, number>();
  /** Runs that an operator asked to delete. */
  readonly doomedRuns = new Set<string>();
  /** DAGs in which a backfill may have made a removed run again. */
  readonly backfilledDags = new Set<string>();
  /** A deploy may have changed keys, caps, a debounce, priorities or `dependsOnPast`. */
  tenancyChanged = false;
  readonly runRecords: RunRecord[] = [];
  /** Callbacks and alerts that ran, by a name that the checks can work out. */
  readonly notified = new Set<string>();
  readonly #passes = new WeakMap<Process, Map<string, Pass[]>>();
  readonly #world: World;
  #step = 0;

  constructor(world: World) {
    this.#world = world;
  }

  async observe<Result>(call: Call, perform: () => Promise<Result>): Promise<Result> {
    if (call.to === "storage") return perform();
    const { clock, tracing } = this.#world;
    const began = { step: ++this.#step, atMs: clock.nowMs };
    this.#checkPlatformLimits(call);
    if (tracing) this.#traceCall(call, began.step);
    if (call.command === "exchange") this.#sawReports(call.input as ExchangeRequest);
    try {
      const result = await perform();
      if (tracing) this.#world.trace(`  #${began.step} <- ${JSON.stringify(result)}`);
      this.#sawAnswer(call, result, began);
      return result;
    } catch (error) {
      if (tracing) this.#world.trace(`  #${began.step} <- ${String(error)}`);
      this.#world.sawError(`${call.name} ${call.command}`, error);
      throw error;
    }
  }

  mayBeRemoved(key: string): boolean {
    return this.doomedRuns.has(key) || this.#world.plan.retention !== undefined;
  }

  runIdsOf(dagId: string): Set<string> {
    const keys = [
      ...this.acceptedRuns.keys(),
      ...this.runRecords.map((record) => runKey(record.dagId, record.summary.runId)),
      ...this.leases.keys(),
    ];
    return new Set(keys.filter((key) => key.startsWith(`${dagId}/`)).map((key) => key.split("/")[1]!));
  }

  /** The passes that this invocation has got for an instance, or from a circuit that it asked ahead. The latest is last. */
  passesOf(process: Process, instance: string): Pass[] {
    return [...(this.#passes.get(process)?.get(instance) ?? [])];
  }

  #addPass(process: Process, key: string, pass: Pass): void {
    const passes = this.#passes.get(process) ?? new Map<string, Pass[]>();
    this.#passes.set(process, passes);
    append(passes, key, pass);
  }

  #traceCall({ from, to, name, command, input }: Call, step: number): void {
    this.#world.trace(`#${step} ${from.kind} -> ${to} ${name} ${command} ${JSON.stringify(input)}`);
  }

  #checkPlatformLimits({ from, to, input }: Call): void {
    const callsObject = to === "dag" || to === "task";
    if (callsObject && (from.kind === "dag" || (from.kind === "task" && to === "task"))) {
      this.#world.violate("platform-limits", `The ${from.kind} object ${from.name} called a ${to} object.`);
    }
    if (to === "queue" && (input as unknown[]).length > 100) {
      this.#world.violate("platform-limits", "More than 100 messages were sent at once.");
    }
  }

  #sawReports({ reports }: ExchangeRequest): void {
    for (const { outcome, token } of reports) {
      const text = outcome.type === "success" ? outcome.output : outcome.type === "error" ? outcome.error.message : "";
      const id = executionIdIn(text);
      if (id) this.reportedTokens.set(id, token);
    }
  }

  #sawAnswer({ from, name, command, input }: Call, answer: unknown, began: { step: number; atMs: number }): void {
    if (command === "exchange") {
      for (const { run, taskId, mapIndex, token } of (answer as ExchangeReply).leases) {
        append(this.leases, instanceKey(name, { runId: run.runId, taskId, mapIndex }), {
          token,
          step: ++this.#step,
          atMs: this.#world.clock.nowMs,
        });
      }
    } else if (command === "closedEpoch") {
      if (answer !== null) this.#addPass(from, name, { name, fromMs: began.atMs, toMs: this.#world.clock.nowMs });
    } else if (command === "guard") {
      const { dagId, admit, pool } = input as GuardRequest;
      for (const [index, address] of admit.entries()) {
        const type = (answer as GuardReply).admissions[index]?.type;
        if (pool && type === "park")
          this.parkings.set(`${dagId}/${address.token}`, { ...address, dagId, step: began.step });
        if (type !== "pass") continue;
        this.#addPass(from, instanceKey(dagId, address), {
          name,
          poolKey: address.poolKey,
          fromMs: began.atMs,
          toMs: this.#world.clock.nowMs,
        });
      }
    } else if (command === "wake") {
      for (const { token } of (input as InputOf<DagCommands["wake"]>).instances) {
        const parking = this.parkings.get(`${name}/${token}`);
        if (parking) parking.wokenAtStep ??= ++this.#step;
      }
    } else if (command === "trigger") {
      for (const { run, created } of answer as ReturnType<DagCommands["trigger"]>) {
        const key = runKey(name, run.runId);
        this.acceptedRuns.set(key, (this.acceptedRuns.get(key) ?? 0) + Number(created));
      }
    } else if (command === "clear") {
      const { runId } = input as ClearInput;
      for (const changed of (answer as RunChange).changed) {
        this.clearedAfterStep.set(instanceKey(name, { runId, ...changed }), began.step);
      }
    } else if (command === "write") {
      for (const record of input as HistoryRecord[]) if (record.kind === "run") this.runRecords.push({ ...record });
    }
  }
}

export const executionIdIn = (text: string | undefined): string | undefined => text?.match(/\bx\d+\b/)?.[0];

function append<Value>(lists: Map<string, Value[]>, key: string, value: Value): void {
  lists.set(key, [...(lists.get(key) ?? []), value]);
}
