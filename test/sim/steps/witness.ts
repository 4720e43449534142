// Records what crosses the platform and what tasks' code sees. No journal is read.
import type { ClearInput, DagCommands, InputOf, MarkInput, RunChange } from "../../../src/contract/commands.ts";
import type { ExchangeReply, Lease } from "../../../src/contract/protocol.ts";
import type { InstanceRef } from "../../../src/contract/views/instance.ts";
import type { TaskContext } from "../../../src/define/definition.ts";
import { Refusal } from "../../../src/engine/kernel/refusal.ts";
import type { Call } from "../../../src/testing/platform/conditions.ts";
import type { Span } from "../checks/overlap.ts";
import { instanceKey, runKey } from "../witness.ts";
import type { TaskPlan } from "./plan.ts";

/** A call took effect between these two counts of the witness. */
export interface Between {
  from: number;
  to: number;
}

/** The passes of an instance that share their steps. The object says where one ends, and a check asks why. */
export interface Life {
  id: string;

  /** By sleep: when code first came to it. */
  askedAtMs: Map<string, number>;
  hasCalled: boolean;
}

export interface Pass extends InstanceRef {
  id: string;
  dagId: string;
  runId: string;
  runSeq: number;
  task: TaskPlan;
  token: number;
  leased: Between;
  life: Life;
  key: string;
  call: string | undefined;
  /** The messages of the steps' errors that its code has been thrown. */
  errors: string[];
  /** The shortest list of updates that it has added to. */
  updatedFrom?: number;
  /** What it has set outside steps. */
  updates: string[];
  /** The results that its code has got. */
  got: Execution[];
  busy: Span[];
  ended?: "returned" | { thrown: unknown };
}

/** One call of a step's code. */
export interface Execution {
  id: string;
  pass: Pass;
  name: string;
  /** The errors that were thrown before its step began. */
  follows: string[];
  threw?: boolean;
}

/** A command that may take work back. */
export interface Repair extends Between {
  run: string;
  by: "operator" | "caller";
  /** Otherwise it was refused, or an eviction hides whether it took effect. */
  isAnswered?: boolean;
  changed?: InstanceRef[];
  fresh?: boolean;
  marked?: MarkInput;
  /** The life of the caller. */
  round?: number;
  callId?: number;
}

export class Witness {
  readonly passes: Pass[] = [];
  readonly executions: Execution[] = [];
  readonly repairs: Repair[] = [];
  /** Runs that may exist, and for a child whether its caller waits. */
  readonly runs = new Map<string, { dagId: string; runId: string; waits?: boolean }>();
  readonly deleted = new Set<string>();
  /** The passes whose success has counted. */
  readonly succeeded = new Set<Pass>();
  /** By DAG: the updates of its state that must be there in the end. */
  readonly committed: [dagId: string, update: string][] = [];
  readonly #leases: { lease: Lease; leased: Between }[] = [];
  readonly #lives = new Map<string, Life>();
  #count = 0;

  async observe<Result>({ name: dagId, command, input }: Call, perform: () => Promise<Result>): Promise<Result> {
    const between = { from: ++this.#count, to: Infinity };
    const repair = this.#sawCommand(dagId, command, input, between);
    const answer = await perform()
      .catch((error: unknown) => {
        if (repair && error instanceof Refusal) repair.changed = [];
        throw error;
      })
      .finally(() => ((repair ?? between).to = ++this.#count));
    if (repair) repair.isAnswered = true;
    if (repair?.by === "operator") repair.changed = (answer as RunChange).changed;
    if (command !== "exchange") return answer;
    const leases = (answer as ExchangeReply).leases.map((lease) => this.#label(lease, between));
    return { ...answer, leases };
  }

  begin(task: TaskPlan, context: TaskContext): Pass {
    const { dagId, runId, taskId, index: mapIndex, idempotencyKey: key } = context;
    const { lease, leased } = this.#leases[Number(context.assets[0])]!;
    const { runSeq } = lease.run;
    const id = `${instanceKey(dagId, { runId, taskId, mapIndex })}#${runSeq}.${lease.steps?.round ?? lease.clears ?? 0}`;
    if (!this.#lives.has(id)) this.#lives.set(id, { id, askedAtMs: new Map(), hasCalled: false });
    const pass: Pass = {
      id: `p${this.passes.length}`,
      dagId,
      runId,
      runSeq,
      taskId,
      mapIndex,
      task,
      key,
      leased,
      token: lease.token,
      life: this.#lives.get(id)!,
      call: (context.params as { call?: string }).call,
      got: [],
      errors: [],
      updates: [],
      busy: [],
    };
    this.passes.push(pass);
    return pass;
  }

  /** For whatever shows outputs: a view, a task's inputs, or the result of a call. */
  sawOutputs(value: unknown): void {
    for (const [, at] of JSON.stringify(value ?? null).matchAll(/"pass":"p(\d+)"/g))
      this.succeeded.add(this.passes[Number(at)]!);
  }

  repairsOf({ dagId, runId }: { dagId: string; runId: string }): Repair[] {
    return this.repairs.filter(({ run }) => run === runKey(dagId, runId));
  }

  /** A task's code is not told of its lease, so the lease's number rides in a field that this workload has no use for. */
  #label(lease: Lease, leased: Between): Lease {
    const number = this.#leases.push({ lease, leased }) - 1;
    return { ...lease, run: { ...lease.run, assets: [number as never] } };
  }

  #sawCommand(dagId: string, command: string, input: unknown, between: Between): Repair | undefined {
    const { runId = "" } = (input ?? {}) as { runId?: string };
    const run = runKey(dagId, runId);
    const add = (repair: Omit<Repair, "run" | keyof Between>) =>
      this.repairs[this.repairs.push({ run, ...between, ...repair }) - 1];
    if (command === "deleteRun") this.deleted.add(run);
    if (command === "clear") return add({ by: "operator", fresh: (input as ClearInput).fresh });
    if (command === "mark") return add({ by: "operator", marked: input as MarkInput });
    if (command === "trigger") {
      for (const each of (input as InputOf<DagCommands["trigger"]>).runs)
        this.runs.set(runKey(dagId, each.runId), { dagId, runId: each.runId });
    }
    if (command !== "callRun") return undefined;
    const { dagId: from, waits, round, id } = (input as InputOf<DagCommands["callRun"]>).calledBy;
    this.runs.set(run, { dagId, runId, waits });
    const caller = this.passes.findLast((pass) => pass.dagId === from && pass.token === id);
    if (caller) caller.life.hasCalled = true;
    return add({ by: "caller", round, callId: id });
  }
}
