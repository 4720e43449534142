// What user code receives. The costly parts are made on first use, since most tasks touch few of them.
import type { Lease } from "../core/protocol.ts";
import type { DagDefinition, Log, TaskContext } from "../define/definition.ts";
import { parseParams } from "../define/params.ts";
import type { Invocation } from "./invocation.ts";
import { TaskLog } from "./task-log.ts";

function eventUrl(invocation: Invocation, dagId: string, { run }: Lease, taskId: string): string {
  const key = run.eventKeys?.[taskId];
  if (typeof key !== "string") throw new Error(`eventUrl: run "${run.runId}" has no waitForEvent task "${taskId}".`);
  const configured: unknown = Reflect.get(invocation.runtime.env, "BIDE_URL");
  const base = (typeof configured === "string" && configured.trim().replace(/\/+$/, "")) || run.baseUrl;
  if (!base) throw new Error("eventUrl: Bide does not know its own address yet. Set the variable BIDE_URL to it.");
  return `${base}/events/${[dagId, run.runId, taskId].map(encodeURIComponent).join("/")}?key=${key}`;
}

/** Parsed for each execution, so that no task sees another's changes. */
function parseInputs({ inputs }: Lease): Record<string, unknown> {
  return Object.fromEntries(
    inputs.map(({ taskId, json }) => [taskId, json === undefined ? undefined : JSON.parse(json)]),
  );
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
    return (this.#inputs ??= parseInputs(this.#lease));
  }

  /** Throws if today's schema refuses the run's params. */
  context(): TaskContext {
    // oxlint-disable-next-line no-this-alias -- the getters below have their own `this`
    const scope = this;
    const lease = this.#lease;
    const { run, taskId, mapIndex } = lease;
    const dagId = this.#dag.spec.id;
    return {
      params: parseParams(this.#dag, run.params),
      item: lease.item === undefined ? undefined : JSON.parse(lease.item),
      index: mapIndex,
      env: this.#invocation.runtime.env as Cloudflare.Env,
      dagId,
      runId: run.runId,
      taskId,
      tryNumber: lease.tryNumber,
      rescheduleCount: lease.reschedules ?? 0,
      logicalDate: new Date(run.logicalDateMs),
      dataInterval: { start: new Date(run.intervalStartMs), end: new Date(run.logicalDateMs) },
      idempotencyKey: `${dagId}/${encodeURIComponent(run.runId)}/${taskId}${mapIndex < 0 ? "" : `/${mapIndex}`}`,
      assets: run.assets ?? [],
      eventUrl: (eventTaskId) => eventUrl(this.#invocation, dagId, lease, eventTaskId),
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
