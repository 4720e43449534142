import type { Caller } from "../contract/commands.ts";
import { createMask } from "../engine/kernel/secrets/mask.ts";
import { Refusal } from "../engine/kernel/refusal.ts";
import type { Runtime } from "../engine/kernel/runtime.ts";
import type { DagDefinition, Definitions, TaskDefinition } from "../define/definition.ts";
import { show } from "../define/options/kinds.ts";
import { suggest } from "../define/options/suggest.ts";

/** What every operation works on. Its calls reject with a Refusal or with Unavailable. */
export interface Service extends Pick<Runtime, "callDag" | "callTask" | "now" | "randomId"> {
  definitions: Definitions;
  env: Cloudflare.Env;
  /** Hides the Worker's secrets in a text that is about to be stored. */
  mask(text: string | undefined): string | undefined;
}

/** A part of the platform did not answer, so whether the call took effect is unknown. */
export class Unavailable extends Error {
  override readonly name = "Unavailable";
}

/** For `.catch`: passes a Refusal on, and makes any other error an outage of `part`. */
export const outageOf =
  (part: string) =>
  (cause: unknown): never => {
    throw cause instanceof Refusal ? cause : new Unavailable(`${part} did not answer.`, { cause });
  };

const objectOutage = outageOf("A Durable Object");

function markingOutages<Commands>(call: Caller<Commands>): Caller<Commands> {
  return (name, command, input) => call(name, command, input).catch(objectOutage);
}

export function createService(runtime: Runtime, definitions: Definitions): Service {
  return {
    definitions,
    env: runtime.env as Cloudflare.Env,
    callDag: markingOutages(runtime.callDag),
    callTask: markingOutages(runtime.callTask),
    now: () => runtime.now(),
    randomId: () => runtime.randomId(),
    mask: (text) => text && createMask(runtime.env, definitions.unmasked)(text),
  };
}

/** Looks a name up, or refuses it and offers the nearest one. `missing` is the refusal's sentence up to the name. */
export function lookUp<Value>(known: ReadonlyMap<string, Value>, name: string, missing: string): Value {
  const found = known.get(name);
  if (found !== undefined) return found;
  throw new Refusal("not_found", `${missing} ${show(name)}. ${suggest(name, [...known.keys()])}`);
}

/** Comes before any call to a DAG's object, since a call would create one for a mistyped name. */
export const findDag = (service: Service, dagId: string): DagDefinition =>
  lookUp(service.definitions.dags, dagId, "There is no DAG");

export const findTask = (dag: DagDefinition, taskId: string): TaskDefinition =>
  lookUp(dag.tasks, taskId, `DAG "${dag.spec.id}" has no task`);
