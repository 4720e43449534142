// What user code receives. The costly parts are made on first use, since most tasks touch few of them.
import type { Lease } from "../../contract/protocol.ts";
import type { ErrorView } from "../../contract/views/common.ts";
import type { DagDefinition, Log, TaskContext } from "../../define/definition.ts";
import { FailError } from "../../define/errors.ts";
import type { State, Step } from "../../define/step-types.ts";
import { makeEventKey, stepSecret } from "../../engine/kernel/secrets/event-key.ts";
import { digestJson } from "../../engine/kernel/values/digest.ts";
import type { Pass } from "../steps/pass.ts";
import { createState, createStep } from "../steps/step-api.ts";
import { roundIn } from "./address.ts";
import { ownInputs, ownParams } from "./own-copies.ts";
import { TaskLog } from "./task-log.ts";
import type { Workplace } from "./workplace.ts";

function urlOf({ invocation, dagId, urls }: Workplace, { run }: Lease, taskId: string, query: string): string {
  const configured: unknown = Reflect.get(invocation.runtime.env, "BIDE_URL");
  const base = (typeof configured === "string" && configured.trim().replace(/\/+$/, "")) || urls?.baseUrl;
  if (!base) throw new Error("eventUrl: Bide does not know its own address yet. Set the variable BIDE_URL to it.");
  return `${base}/events/${[dagId, run.runId, taskId].map(encodeURIComponent).join("/")}?${query}`;
}

function eventUrl(place: Workplace, lease: Lease, waitId: string): string {
  const { run, taskId, mapIndex, clears = 0 } = lease;
  const secret = run.eventKeys?.[waitId];
  if (typeof secret !== "string") {
    const message = `eventUrl: run "${run.runId}" has no waitForEvent task "${waitId}".`;
    throw new FailError(message, { countsAsFailure: false });
  }
  const key = makeEventKey(secret, { round: run.eventRounds?.[waitId] ?? 0, taskId, mapIndex, clears });
  return urlOf(place, lease, waitId, `key=${key}`);
}

function stepUrl(place: Workplace, lease: Lease, step: string): string {
  const { run, taskId, mapIndex } = lease;
  const secret = stepSecret(place.urls?.secret ?? "", run.runSeq, step);
  const key = makeEventKey(secret, { round: roundIn(lease), taskId, mapIndex, clears: 0 });
  return urlOf(place, lease, taskId, `step=${encodeURIComponent(step)}&key=${key}`);
}

/** Services remember these, so their form must never change. */
function idempotencyKey(dagId: string, { run, taskId, mapIndex, item, itemKey, keyRound }: Lease): string {
  const ofItem = mapIndex < 0 ? "" : `/${itemKey ?? (item === undefined ? mapIndex : digestJson(item))}`;
  return `${dagId}/${encodeURIComponent(run.runId)}/${taskId}${ofItem}${keyRound === undefined ? "" : `~${keyRound}`}`;
}

/** One call of user code: its context, its log, and the means to abort it. */
export class Scope {
  readonly #place: Workplace;
  readonly #dag: DagDefinition;
  readonly #lease: Lease;
  #controller: AbortController | undefined;
  #log: TaskLog | undefined;
  #inputs: Record<string, unknown> | undefined;
  #step: Step | undefined;
  #state: State | undefined;
  /** Set once the code has read an input that it cannot have, whether or not it caught the error. */
  misread: ErrorView | undefined;
  urlsFor: Set<string> | undefined;
  /** Set while the task's own code is called. */
  code: { openPass(): Pass } | undefined;

  constructor(place: Workplace, dag: DagDefinition, lease: Lease) {
    this.#place = place;
    this.#dag = dag;
    this.#lease = lease;
  }

  get log(): Log {
    return (this.#log ??= new TaskLog(this.#place.invocation, this.#lease, this.#place.unsentLogs)).log;
  }

  get controller(): AbortController {
    return (this.#controller ??= new AbortController());
  }

  get inputs(): Record<string, unknown> {
    return (this.#inputs ??= ownInputs(this.#lease, (error) => (this.misread ??= error)));
  }

  get step(): Step {
    const url = (name: string): string => stepUrl(this.#place, this.#lease, name);
    return (this.#step ??= createStep(() => this.#openPass(), this.#dag.timezone, url));
  }

  get state(): State {
    return (this.#state ??= createState(() => this.#openPass()));
  }

  #openPass(): Pass {
    if (this.code) return this.code.openPass();
    throw new FailError("`step` and `state` work only in a task's `run` or `poke`. Move this there.", {
      countsAsFailure: false,
    });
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
      env: this.#place.invocation.runtime.env as Cloudflare.Env,
      dagId,
      runId: run.runId,
      taskId,
      tryNumber: lease.tryNumber,
      rescheduleCount: lease.reschedules ?? 0,
      logicalDate: new Date(run.logicalDateMs),
      dataInterval: { start: new Date(run.intervalStartMs), end: new Date(run.intervalEndMs ?? run.logicalDateMs) },
      assets: run.assets ?? [],
      eventUrl: (waitId) => {
        const url = eventUrl(this.#place, lease, waitId);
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
      get step() {
        return scope.step;
      },
      get state() {
        return scope.state;
      },
      get signal() {
        return scope.controller.signal;
      },
    };
  }
}
