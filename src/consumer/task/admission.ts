// Asking a task's circuit and its pool whether it may start.
import type { Admission, GuardRequest } from "../../contract/guard-protocol.ts";
import { limits } from "../../contract/limits.ts";
import type { Outcome, Report } from "../../contract/protocol.ts";
import type { TaskContext } from "../../define/definition.ts";
import { FailError } from "../../define/errors.ts";
import { circuitObjectName, poolObjectName } from "../../engine/kernel/names.ts";
import { formatValue } from "../../engine/kernel/values/thrown.ts";
import type { Guards } from "../guards.ts";
import { addressOf } from "./address.ts";
import type { Attempt } from "./failure.ts";

/** A slot or a probe's turn outlasts the task's timeout by this and a lease, which covers its policy and its report. */
const HOLD_MARGIN_MS = 60_000;

/** Gives a function's result within a time limit. */
type Limited = (what: string, result: unknown) => unknown;

async function readKey(limited: Limited, of: "circuit" | "pool", result: unknown): Promise<string> {
  const key = await limited(`The ${of}'s \`key\``, result);
  const text = typeof key === "number" ? String(key) : key;
  if (typeof text === "string" && text !== "" && text.length <= limits.keyLength) return text.toWellFormed();
  const isLong = typeof text === "string" && text.length > limits.keyLength;
  const got = isLong ? `has ${text.length} characters` : `is: ${formatValue(key)}`;
  throw new FailError(`The ${of}'s key must be a text of 1 to ${limits.keyLength} characters, but it ${got}`);
}

function stoppedBy(on: "circuit" | "pool", name: string, answer: Admission | undefined): Outcome {
  if (answer?.type === "park") return { type: "parked", on, name, reason: answer.reason, untilMs: answer.untilMs };
  if (answer?.type === "refuse") return { type: "circuitOpen", name, action: answer.action, note: answer.note };
  return { type: "postponed", cause: "unreachable" };
}

/** One execution's dealings with its guards. What they grant is noted in its report. */
export class Gate {
  readonly #attempt: Attempt;
  readonly #guards: Guards;
  readonly #report: Report;
  #heldSince: number;

  constructor(attempt: Attempt, guards: Guards, report: Report) {
    this.#attempt = attempt;
    this.#guards = guards;
    this.#report = report;
    this.#heldSince = attempt.invocation.runtime.now();
  }

  /** Returns the outcome if the task may not start. `closed` has the circuits that are known to be closed. */
  async passCircuit(
    context: TaskContext,
    limited: Limited,
    closed?: ReadonlyMap<string, number>,
  ): Promise<Outcome | undefined> {
    const { dagId, task } = this.#attempt;
    const { circuit, id } = task.spec;
    if (!circuit) return undefined;
    const key = circuit.split ? await readKey(limited, "circuit", task.circuitKey?.(context)) : undefined;
    const name = circuitObjectName(dagId, id, circuit, key);
    // A `when` may have taken its time.
    const epoch = task.when ? undefined : closed?.get(name);
    const answer: Admission | undefined =
      epoch === undefined ? await this.#ask(name, { circuit }) : { type: "pass", epoch, probe: false };
    if (answer?.type !== "pass") return stoppedBy("circuit", name, answer);
    this.#report.circuit = { name, epoch: answer.epoch, probe: answer.probe };
    return undefined;
  }

  async passPool(context: TaskContext, limited: Limited): Promise<Outcome | undefined> {
    const { invocation, task } = this.#attempt;
    const { pool } = task.spec;
    if (pool === undefined) return undefined;
    if (task.poolKey) this.#report.poolKey = await readKey(limited, "pool", task.poolKey(context));
    const name = (this.#report.pool = poolObjectName(pool));
    const answer = await this.#ask(name, { pool: invocation.pool(pool) });
    if (answer?.type !== "pass") return stoppedBy("pool", name, answer);
    this.#report.handsOver = answer.ownAreNext;
    return undefined;
  }

  /** For a task whose timeout counts afresh. Returns whether it still has its slot and its turn. */
  async renew(): Promise<boolean> {
    const { invocation, task } = this.#attempt;
    const { circuit, pool } = this.#report;
    const now = invocation.runtime.now();
    if (now - this.#heldSince < HOLD_MARGIN_MS / 2) return true;
    this.#heldSince = now;
    const answers = await Promise.all([
      ...(circuit?.probe ? [this.#ask(circuit.name, { circuit: task.spec.circuit }, true)] : []),
      ...(pool === undefined ? [] : [this.#ask(pool, { pool: invocation.pool(task.spec.pool ?? "") }, true)]),
    ]);
    return answers.every((answer) => answer?.type === "pass");
  }

  #ask(name: string, settings: Pick<GuardRequest, "circuit" | "pool">, renews?: true): Promise<Admission | undefined> {
    const { invocation, task, lease } = this.#attempt;
    const priority = task.spec.priority + (lease.run.priority ?? 0);
    const holdMs = task.spec.timeoutMs + HOLD_MARGIN_MS + invocation.leaseMs;
    const request = {
      ...addressOf(lease),
      readyAtMs: lease.readyAtMs,
      backfill: lease.backfill,
      priority,
      runKey: lease.run.key,
      poolKey: this.#report.poolKey,
      holdMs,
      renews,
    };
    return this.#guards.admit(name, settings, request).catch((error: unknown) => {
      invocation.logFailure("guard_failed", error, { object: name });
      return undefined;
    });
  }
}
