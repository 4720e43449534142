// Runs a task's program. Each step is given a digest of all that led to it, and returns that, so a later pass can compare.
import type { TaskContext } from "../../../src/define/definition.ts";
import type { StepContext } from "../../../src/define/step-types.ts";
import { digest } from "../../../src/engine/kernel/values/digest.ts";
import { BusyError, processOf } from "../task-code.ts";
import { FEED, STATE_KEY, type Op, type TaskPlan } from "./plan.ts";
import type { Execution, Pass } from "./witness.ts";
import type { Code } from "./workload.ts";
import type { StepsWorld } from "./world.ts";

/** An outside job has failed, and is to be submitted again under new keys. */
export class SpoiledError extends Error {}

interface StepValue {
  execution: number;
  seen: string;
  update?: string;
}

type Of<Kind extends Op["kind"]> = Extract<Op, { kind: Kind }>;

const join = (...values: unknown[]): string => digest(JSON.stringify(values)).slice(0, 8);
const never = (): Promise<never> => new Promise(() => {});

class Program {
  readonly #world: StepsWorld;
  readonly #code: Code;
  readonly #pass: Pass;
  readonly #context: TaskContext;

  constructor(world: StepsWorld, code: Code, pass: Pass, context: TaskContext) {
    this.#world = world;
    this.#code = code;
    this.#pass = pass;
    this.#context = context;
  }

  async run(ops: Op[], seen: string): Promise<string> {
    for (const op of ops) {
      try {
        seen = await this.#perform(op, seen);
      } catch (error) {
        this.#pass.errors.push((error as Error).message);
        throw error;
      }
    }
    return seen;
  }

  async #perform(op: Op, seen: string): Promise<string> {
    const { step } = this.#context;
    switch (op.kind) {
      case "step":
        return this.#step(op.name, seen);
      case "extra":
        if (this.#code.version % 2 === op.parity) await this.#step(op.name, seen);
        return seen;
      case "poll": {
        const code = this.#codeOf(op.name, seen);
        const look = async (own: StepContext) => this.#world.random.chance(0.5) && code(own);
        return this.#take(op.name, seen, await step.poll(op.name, look, { interval: "3s", timeout: "12s" }));
      }
      case "mayThrow":
        this.#mayThrow(`${this.#pass.id} at ${op.name}`);
        return seen;
      case "sleep":
        return this.#sleep(op, seen);
      case "event":
        return this.#event(op, seen);
      case "call":
        return this.#call(op, seen);
      case "run":
        return this.#waitForRun(op, seen);
      case "update":
        if (op.inStep) return this.#step(op.name, seen, (id) => this.#update(op.name, id));
        this.#pass.updates.push(await this.#update(op.name));
        return join(seen, await this.#context.state.get(STATE_KEY));
      case "all":
        return join(await Promise.all(op.branches.map((branch) => this.run(branch, seen))));
      case "race":
        return Promise.race(op.branches.map((branch, at) => this.run(branch, join(seen, at))));
      case "catch":
        return this.run(op.body, seen).catch((error: Error) => this.#handle(op, seen, error));
    }
  }

  async #handle({ handler, rethrows }: Of<"catch">, seen: string, error: Error): Promise<string> {
    // What the code throws by itself differs from pass to pass, so no step may be built on it.
    if (/^p\d+ at /.test(error.message)) throw error;
    this.#world.judge("errorCaught");
    const after = await this.run(handler, join(seen, error.message));
    if (rethrows) throw error;
    return after;
  }

  #mayThrow(id: string): void {
    const { random, faults } = this.#world;
    if (!faults.active || !random.chance(this.#pass.task.failRate)) return;
    throw new (random.pick([Error, Error, BusyError, SpoiledError]))(`${id} has broken`);
  }

  async #step(name: string, seen: string, update?: (id: string) => Promise<string>): Promise<string> {
    const earlier = [...this.#pass.updates];
    const value = await this.#context.step(name, this.#codeOf(name, seen, update));
    // A step that a deploy has put in may have been stored before them.
    const isNew = this.#world.witness.executions[value.execution]!.pass === this.#pass;
    for (const each of [isNew ? earlier : [], value.update ?? []].flat())
      this.#world.witness.committed.push([this.#pass.dagId, each]);
    return this.#take(name, seen, value);
  }

  #codeOf(name: string, seen: string, update?: (id: string) => Promise<string>) {
    const [world, pass] = [this.#world, this.#pass];
    const follows = [...pass.errors];
    return async ({ idempotencyKey }: StepContext): Promise<StepValue> => {
      if (!processOf(this.#context).alive) return never();
      const at = world.witness.executions.length;
      const execution: Execution = { id: `x${at}`, pass, name, follows, threw: true };
      world.witness.executions.push(execution);
      world.trace(`${execution.id} starts: ${name} of ${pass.id}`);
      if (idempotencyKey !== `${pass.key}/${name}`) world.violate("keys", `${execution.id} got ${idempotencyKey}.`);
      const made = await update?.(execution.id);
      await this.work();
      this.#mayThrow(`${execution.id}, the step ${name},`);
      execution.threw = false;
      return { execution: at, seen, update: made };
    };
  }

  #take(name: string, seen: string, value: StepValue): string {
    const [world, pass] = [this.#world, this.#pass];
    const execution = world.witness.executions[value.execution]!;
    world.trace(`${pass.id} gets ${execution.id} for ${name}`);
    if (execution.pass !== pass) world.judge("resultReplayed");
    if (value.seen !== seen || execution.name !== name || execution.pass.life !== pass.life)
      world.violate("steps", `${pass.id} got ${execution.id} for ${name}, which was made from other values.`);
    pass.got.push(execution);
    return join(seen, value.execution);
  }

  /** It does not heed its signal, so it can go on after a timeout, a cancel or a clear. */
  async work(): Promise<void> {
    const { random, faults, clock } = this.#world;
    const [process, { signal }] = [processOf(this.#context), this.#context];
    const durationMs = random.chance(0.4) ? 0 : random.int(1, random.pick([40, 2_000, 6_000]));
    if (faults.strikes("consumerDiesInTask")) process.setTimer(random.int(0, durationMs), () => process.kill());
    if (durationMs === 0) return;
    const span = { startMs: clock.nowMs, endMs: clock.nowMs + (signal.aborted ? 0 : durationMs) };
    const stop = () => (span.endMs = Math.min(span.endMs, clock.nowMs));
    this.#pass.busy.push(span);
    process.onKill(stop);
    signal.addEventListener("abort", stop);
    await new Promise<void>((resolve) => process.setTimer(durationMs, resolve));
  }

  async #sleep({ name, seconds }: Of<"sleep">, seen: string): Promise<string> {
    const { clock } = this.#world;
    const { askedAtMs } = this.#pass.life;
    if (!askedAtMs.has(name)) askedAtMs.set(name, clock.nowMs);
    await this.#context.step.sleep(name, `${seconds}s`);
    this.#world.judge("slept");
    if (clock.nowMs < askedAtMs.get(name)! + seconds * 1_000)
      this.#world.violate("steps", `The sleep ${name} of ${this.#pass.id} ended early.`);
    return seen;
  }

  async #event({ name, byUrl, isPatient }: Of<"event">, seen: string): Promise<string> {
    const { step } = this.#context;
    const { life, id } = this.#pass;
    if (byUrl) this.#world.operator.answerLater(step.eventUrl(name), { life: life.id, name });
    const event = (await step.waitForEvent(name, { timeout: isPatient ? "20d" : "25s" })) as Record<string, string>;
    this.#world.judge(event.life ? "stepEventByUrl" : "stepEventByName");
    if (event.name !== name || (event.life ?? life.id) !== life.id)
      this.#world.violate("events", `${name} of ${id} took ${JSON.stringify(event)}.`);
    return join(seen, event);
  }

  async #call({ name, dagId, waits, passesValues }: Of<"call">, seen: string): Promise<string> {
    const call = join(this.#pass.key, name, passesValues && seen);
    const options = { params: { call }, wait: waits } as never;
    const result = await this.#context.step.call(name, this.#code.dags.get(dagId)!, options);
    this.#world.judge(!waits ? "childDetached" : this.#pass.call ? "childNested" : "childAnswered");
    if (this.#pass.mapIndex >= 0) this.#world.judge("childOfItem");
    this.#world.witness.sawOutputs(result);
    for (const [, other] of JSON.stringify(result).matchAll(/"call":"(\w+)"/g))
      if (other !== call) this.#world.violate("children", `${name} of ${this.#pass.id} got another call's outputs.`);
    return join(seen, result);
  }

  async #waitForRun({ name, logicalDate, isPatient }: Of<"run">, seen: string): Promise<string> {
    const options = { timeout: isPatient ? "20d" : "25s", logicalDate: new Date(logicalDate) } as const;
    const result = await this.#context.step.waitForRun(name, this.#code.dags.get(FEED)!, options);
    this.#world.judge("runAwaited");
    if (!result.runId.startsWith(`${logicalDate}`))
      this.#world.violate("steps", `${name} of ${this.#pass.id} got the run ${result.runId}.`);
    return join(seen, result);
  }

  /** A counter that says who has counted. */
  async #update(name: string, executionId = ""): Promise<string> {
    const { state } = this.#context;
    const updates = (await state.get<string[]>(STATE_KEY)) ?? [];
    const update = `${this.#pass.life.id} ${name} ${executionId}`;
    state.set(STATE_KEY, [...updates, update]);
    this.#pass.updatedFrom ??= updates.length;
    return update;
  }
}

export async function runTask(world: StepsWorld, code: Code, task: TaskPlan, context: TaskContext): Promise<unknown> {
  // A kill cannot stop the microtasks that an invocation had already queued.
  if (!processOf(context).alive) return never();
  const pass = world.witness.begin(task, context);
  world.trace(`${pass.id} starts: ${pass.life.id}, lease ${pass.token}, key ${pass.key}`);
  world.operator.notice(pass);
  const program = new Program(world, code, pass, context);
  try {
    const given = [{ ...context.inputs }, context.item];
    world.witness.sawOutputs(given);
    if (task.settled.length > 0 && JSON.stringify(given).includes('"state":"failed"')) world.judge("failureSettled");
    if (task.program.length === 0) await program.work();
    await program.run(task.program, join(given, pass.key));
  } catch (thrown) {
    world.trace(`${pass.id} throws ${String(thrown)}`);
    pass.ended = { thrown };
    throw thrown;
  }
  pass.ended = "returned";
  if (task.role !== "list") return { pass: pass.id, call: pass.call };
  return world.random.times(1, 3, () => world.random.int(0, 4));
}
