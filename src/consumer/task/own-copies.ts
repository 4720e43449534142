// Each execution has its own params and inputs, so that no task sees another's changes. It pays for those that it reads.
import type { Lease, LeasedRun } from "../../contract/protocol.ts";
import type { ErrorView } from "../../contract/views/common.ts";
import type { DagDefinition } from "../../define/definition.ts";
import { FailError } from "../../define/errors.ts";
import { parseParams } from "../../define/params/check.ts";
import { fromParams, hasKeptParams } from "../kept-values.ts";

/** Gives `target` a field that is worked out when it is first read, and is an ordinary one from then on. */
function defineLazily(target: object, name: string, make: () => unknown): void {
  let held: { value: unknown } | undefined;
  const hold = (value: unknown): unknown => {
    held = { value };
    // This fails on an object that the task has frozen, which then goes on with `held`.
    Reflect.defineProperty(target, name, { value, writable: true, enumerable: true, configurable: true });
    return value;
  };
  Object.defineProperty(target, name, {
    get: () => (held ? held.value : hold(make())),
    set(value: unknown) {
      if (Object.isFrozen(target)) throw new TypeError(`Cannot assign to read only property '${name}' of object`);
      hold(value);
    },
    enumerable: true,
    configurable: true,
  });
}

const isPlainObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && Object.getPrototypeOf(value) === Object.prototype;

const isKnownKind = (value: object): boolean =>
  [Object.prototype, Array.prototype, Date.prototype].includes(Object.getPrototypeOf(value) as object);

/** False for what a schema's transform may give and `copyOf` would not keep: a class's instance, or a value used twice. */
function copiesWell(value: unknown, seen = new Set<object>()): boolean {
  if (typeof value !== "object" || value === null) return typeof value !== "function";
  if (seen.has(value) || !isKnownKind(value)) return false;
  seen.add(value);
  return Object.values(value).every((part) => copiesWell(part, seen));
}

/** Unlike a structured clone, it leaves frozen what a read-only schema froze. */
const frozenLike = (model: object, copy: object): object => (Object.isFrozen(model) ? Object.freeze(copy) : copy);

function copyOf(value: unknown): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (value instanceof Date) return new Date(value);
  if (Array.isArray(value)) return frozenLike(value, value.map(copyOf));
  const copy: Record<string, unknown> = { ...value };
  for (const name of Object.keys(copy)) copy[name] = copyOf(copy[name]);
  return frozenLike(value, copy);
}

function lazyCopy(template: Record<string, unknown>): object {
  const copy = { ...template };
  for (const [name, value] of Object.entries(template)) {
    if (typeof value === "object" && value !== null) defineLazily(copy, name, () => copyOf(value));
  }
  return frozenLike(template, copy);
}

const parse = (dag: DagDefinition, run: LeasedRun): unknown => parseParams(dag, run.params, run.pinnedParams);

/** Throws if today's schema refuses the run's params. */
export function ownParams(dag: DagDefinition, run: LeasedRun): unknown {
  if (!hasKeptParams(run)) return parse(dag, run);
  const template = fromParams(run, dag, "parsed", () => {
    const parsed = parse(dag, run);
    return isPlainObject(parsed) && copiesWell(parsed) ? parsed : undefined;
  });
  return template ? lazyCopy(template) : parse(dag, run);
}

/** A short input is not worth putting off, and shows its value when it is printed. */
const LONG_INPUT = 1_000;
const isShort = (json: string | undefined): json is string => json !== undefined && json.length <= LONG_INPUT;

export function ownInputs({ inputs }: Lease, misread: (error: ErrorView) => void): Record<string, unknown> {
  const parsed = Object.fromEntries(
    inputs.map(({ taskId, json }) => [taskId, isShort(json) ? JSON.parse(json) : undefined]),
  );
  for (const { taskId, json, unreadable } of inputs) {
    if (json !== undefined && json.length > LONG_INPUT) defineLazily(parsed, taskId, () => JSON.parse(json));
    if (!unreadable) continue;
    const get = (): never => {
      misread(unreadable);
      throw new FailError(unreadable.message);
    };
    Object.defineProperty(parsed, taskId, { get });
  }
  return parsed;
}
