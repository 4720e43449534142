import { limits } from "../../../contract/limits.ts";
import { Refusal } from "../refusal.ts";
import { clip } from "./text.ts";

const encoder = new TextEncoder();
const NOT_ASCII = /[\u0080-\uffff]/;

export const byteLength = (text: string): number => (NOT_ASCII.test(text) ? encoder.encode(text).length : text.length);

/** A path as code would spell it: `rows[3].total`. */
export function formatPath(path: readonly PropertyKey[]): string {
  const steps = path.map((key) => {
    if (typeof key === "number") return `[${key}]`;
    const name = String(key);
    return /^[A-Za-z_$][\w$]{0,60}$/.test(name) ? `.${name}` : `[${JSON.stringify(clip(name, 61))}]`;
  });
  return steps.join("").replace(/^\./, "");
}

interface Fault {
  problem: string;
  /** The way to the fault, filled in on the way back so that a sound value pays nothing for it. */
  steps: { parent: object; key: PropertyKey }[];
}

/** Stops the walk of a value whose shared parts would expand far past the size limit. */
const MOST_VALUES = 4 * limits.valueBytes;
const TOO_DEEP = `is nested deeper than the limit of ${limits.nestingDepth} levels`;
const TOO_MANY = "too many";

const fault = (problem: string): Fault => ({ problem, steps: [] });

function findFault(value: unknown, depth: number, walk: { values: number }): Fault | undefined {
  if (typeof value !== "object") {
    if (typeof value === "number")
      return Number.isFinite(value) ? undefined : fault(`is ${value}. Use null or a string`);
    return typeof value === "bigint" ? fault("is a bigint. Convert it to a string or a number") : undefined;
  }
  if (value === null) return undefined;
  walk.values += Array.isArray(value) ? value.length : 1;
  if (walk.values > MOST_VALUES) return fault(TOO_MANY);
  if (value instanceof Date) return Number.isNaN(value.getTime()) ? fault("is an invalid Date") : undefined;
  if (depth >= limits.nestingDepth) return fault(TOO_DEEP);

  if (Array.isArray(value)) {
    for (let key = 0; key < value.length; key++) {
      const found = findFault(value[key], depth + 1, walk);
      if (found) return { ...found, steps: [{ parent: value, key }, ...found.steps] };
    }
    return undefined;
  }
  const record = value as Record<string, unknown>;
  if (typeof record.toJSON === "function") return findFault(record.toJSON(), depth + 1, walk);
  if (Object.getPrototypeOf(value) !== Object.prototype) {
    // Map, Set, Error, Promise, Response and their like would be stored as "{}".
    const type = Object.prototype.toString.call(value).slice(8, -1);
    if (type !== "Object") {
      const mend = type === "Promise" ? "Await it" : "Convert it to an array, a plain object or a string";
      return fault(`is ${/^[AEIO]/.test(type) ? "an" : "a"} ${type}. ${mend}`);
    }
  }
  for (const key of Object.keys(record)) {
    const found = findFault(record[key], depth + 1, walk);
    if (found) return { ...found, steps: [{ parent: value, key }, ...found.steps] };
  }
  return undefined;
}

function describeFault({ problem, steps }: Fault): string {
  const place = (length: number): string => formatPath(steps.slice(0, length).map((step) => step.key)) || "the value";
  if (problem !== TOO_DEEP) return `${place(steps.length)} ${problem}`;
  const parents = steps.map((step) => step.parent);
  const repeat = parents.findIndex((parent, position) => parents.indexOf(parent) < position);
  return repeat === -1 ? `${place(3)} ${problem}` : `${place(repeat)} is a cycle: it contains itself`;
}

const tooLarge = (what: string, size: string): Refusal =>
  new Refusal(
    "too_large",
    `${what} is too large: ${size} bytes as JSON, and the limit is ${limits.valueBytes}. Store it elsewhere and pass its key.`,
  );

/** The JSON of a value, or a Refusal if that would lose data or pass a limit. `what` starts its message: "The output". */
export function encodeJson(value: unknown, what: string): string | undefined {
  if (value === undefined) return undefined;
  const isData = typeof value !== "function" && typeof value !== "symbol";
  const found = isData ? findFault(value, 0, { values: 0 }) : fault(`is a ${typeof value}`);
  if (found?.problem === TOO_MANY) throw tooLarge(what, `over ${MOST_VALUES}`);
  if (found) throw new Refusal("invalid", `${what} cannot be stored as JSON: ${describeFault(found)}.`);
  const json = JSON.stringify(value) as string | undefined;
  // A UTF-16 unit takes three bytes at most, so most values need no count.
  if (json !== undefined && json.length * 3 > limits.valueBytes) {
    const bytes = byteLength(json);
    if (bytes > limits.valueBytes) throw tooLarge(what, String(bytes));
  }
  return json;
}
