// What user code receives. The costly parts are made on first use, since most tasks touch few of them.
import type { Lease } from "../../contract/protocol.ts";
import type { ErrorView } from "../../contract/views/common.ts";
import type { DagDefinition, Log, TaskContext } from "../../define/definition.ts";
import { FailError } from "../../define/errors.ts";
import { makeEventKey } from "../../engine/kernel/secrets/event-key.ts";
import { digestJson } from "../../engine/kernel/values/digest.ts";
import type { Invocation } from "../invocation.ts";
import { ownInputs, ownParams } from "./own-copies.ts";
import { TaskLog } from "./task-log.ts";

function eventUrl(invocation: Invocation, dagId: string, lease: Lease, waitId: string): string {
  const { run, taskId, mapIndex, clears = 0 } = lease;
  const secret = run.eventKeys?.[waitId];
  if (typeof secret !== "string") {
    const message = `eventUrl: run "${run.runId}" has no waitForEvent task "${waitId}".`;
    throw new FailError(message, { countsAsFailure: false });
  }
  const configured: unknown = Reflect.get(invocation.runtime.env, "BIDE_URL");
  const base = (typeof configured === "string" && configured.trim().replace(/\/+$/, "")) || run.baseUrl;
  if (!base) throw new Error("eventUrl: Bide does not know its own address yet. Set the variable BIDE_URL to it.");
  const key = makeEventKey(secret, { round: run.eventRounds?.[waitId] ?? 0, taskId, mapIndex, clears });
  return `${base}/events/${[dagId, run.runId, waitId].map(encodeURIComponent).join("/")}?key=${key}`;
}

/** Services remember these, so their form must never change. */
function idempotencyKey(dagId: string, { run, taskId, mapIndex, item, itemKey, keyRound }: Lease): string {
  const ofItem = mapIndex < 0 ? "" : `/${itemKey ?? (item === undefined ? mapIndex : digestJson(item))}`;
  return `${dagId}/${encodeURIComponent(run.runId)}/${taskId}${ofItem}${keyRound === undefined ? "" : `~${keyRound}`}`;
}

/** One call of user code: its context, its log, and the means to abort it. */
export class Scope {
  readonly #invocation: Invocation;
  readonly #dag: DagDefinition;
  readonly #lease: Lease;
  readonly #unsentLogs: Set<TaskLog>;
  #controller: AbortController | undefined;
  #log: TaskLog | undefined;
  #inputs: Record<string, unknown> | undefined;
  /** Set once the code has read an input that it cannot have, whether or not it caught the error. */
  misread: ErrorView | undefined;
  urlsFor: Set<string> | undefined;

  constructor(invocation: Invocation, dag: DagDefinition, lease: Lease, unsentLogs: Set<TaskLog>) {
    this.#invocation = invocation;
    this.#dag = dag;
    this.#lease = lease;
    this.#unsentLogs = unsentLogs;
  }

  get log(): Log {
    return (this.#log ??= new TaskLog(this.#invocation, this.#lease, this.#unsentLogs)).log;
  }

  get controller(): AbortController {
    return (this.#controller ??= new AbortController());
  }

  get inputs(): Record<string, unknown> {
    return (this.#inputs ??= ownInputs(this.#lease, (error) => (this.misread ??= error)));
  }

  /** Throws if today's schema refuses the run's params. */
  context(): TaskContext {
    // oxlint-disable-next-line no-this-alias -- the getters below have their own `this`
    const scope = this;
    const lease = this.#lease;
    const { run, taskId, mapIndex } = lease;
    const dagId = this.#dag.spec.id;
    return {
      params: ownParams(this.#dag, run),
      item: lease.item === undefined ? undefined : JSON.parse(lease.item),
      index: mapIndex,
      env: this.#invocation.runtime.env as Cloudflare.Env,
      dagId,
      runId: run.runId,
      taskId,
      tryNumber: lease.tryNumber,
      rescheduleCount: lease.reschedules ?? 0,
      logicalDate: new Date(run.logicalDateMs),
      dataInterval: { start: new Date(run.intervalStartMs), end: new Date(run.intervalEndMs ?? run.logicalDateMs) },
      assets: run.assets ?? [],
      eventUrl: (waitId) => {
        const url = eventUrl(this.#invocation, dagId, lease, waitId);
        (this.urlsFor ??= new Set()).add(waitId);
        return url;
      },
      get idempotencyKey() {
        return idempotencyKey(dagId, lease);
      },
      get inputs() {
        return scope.inputs;
      },
      get log() {
        return scope.log;
      },
      get signal() {
        return scope.controller.signal;
      },
    };
  }
}
