// Writes a schema's defaults into a run's params, so that a random or changed default cannot differ between its tasks.
// The parsed params cannot be stored instead: they need not be JSON, and later code must still check them.
import { dequal } from "dequal";
import { z } from "zod";
import { byteLength } from "../../engine/kernel/values/json.ts";
import { limits } from "../../contract/limits.ts";
import type { StoredParams } from "../../contract/spec.ts";
import { decodePins, encodePins, type Pin } from "../../engine/kernel/values/params.ts";
import { Refusal } from "../../engine/kernel/refusal.ts";

type Schema = z.core.$ZodType;

const isRecord = (value: unknown): value is Record<string, unknown> => typeof value === "object" && value !== null;

function hasDefaults(schema: Schema, seen = new Set<Schema>()): boolean {
  if (seen.has(schema)) return false;
  seen.add(schema);
  const { _zod: internals } = schema as z.core.$ZodTypes;
  const { def } = internals;
  if (def.type === "default" || def.type === "prefault" || def.type === "catch") return true;
  const parts: unknown[] = Object.values(def).flat();
  if (def.type === "object") parts.push(...Object.values(def.shape));
  if (def.type === "lazy") parts.push((internals as z.core.$ZodLazyInternals).innerType);
  return parts.some((part) => part instanceof z.core.$ZodType && hasDefaults(part, seen));
}

function throughJson(value: unknown): unknown {
  try {
    return JSON.parse(JSON.stringify(value));
  } catch {
    return undefined;
  }
}

class Filling {
  /** It met a default that cannot be written as input. */
  isIncomplete = false;

  /** `value` has passed `schema`, and is changed in place. */
  fill(schema: Schema, value: unknown): unknown {
    const { def } = (schema as z.core.$ZodTypes)._zod;
    switch (def.type) {
      case "default":
        return value === undefined ? this.#asInput(def.innerType, def.defaultValue) : this.fill(def.innerType, value);
      case "prefault":
        return this.fill(def.innerType, value === undefined ? this.#asPrefault(def) : value);
      case "catch":
        if (z.safeParse(def.innerType, value).success) return this.fill(def.innerType, value);
        return this.#asInput(def.innerType, z.parse(schema, value)) ?? value;
      case "optional":
        return value === undefined && z.parse(schema, value) === undefined ? value : this.fill(def.innerType, value);
      case "nullable":
        return value === null ? value : this.fill(def.innerType, value);
      case "object":
        return this.#fillParts(value, Object.keys(def.shape), (key) =>
          Object.hasOwn(def.shape, key) ? def.shape[key] : def.catchall,
        );
      case "array":
        return this.#fillParts(value, [], () => def.element);
      case "tuple":
        return this.#fillParts(value, Object.keys(def.items), (key) => def.items[Number(key)] ?? def.rest);
      case "record":
        return this.#fillParts(value, [], () => def.valueType);
      case "union": {
        const taken = def.options.find((option) => z.safeParse(option, value).success);
        return taken ? this.fill(taken, value) : value;
      }
      case "intersection":
        return this.fill(def.right, this.fill(def.left, value));
      case "pipe":
        this.isIncomplete ||= hasDefaults(def.out);
        return this.fill(def.in, value);
      case "lazy":
        return this.fill(def.getter(), value);
      default:
        return "innerType" in def ? this.fill(def.innerType, value) : value;
    }
  }

  #fillParts(value: unknown, known: string[], schemaOf: (key: string) => Schema | null | undefined): unknown {
    if (!isRecord(value)) return value;
    for (const key of new Set([...Object.keys(value), ...known])) {
      const schema = schemaOf(key);
      const filled = schema && this.fill(schema, Object.hasOwn(value, key) ? value[key] : undefined);
      if (schema && filled !== undefined) value[key] = filled;
    }
    return value;
  }

  /** Zod hands out a default unchecked and untransformed, so it is input only if parsing gives it back. */
  #asInput(schema: Schema, output: unknown): unknown {
    const input = throughJson(output);
    const parsed = z.safeParse(schema, input);
    if (parsed.success && dequal(parsed.data, output)) return input;
    this.isIncomplete = true;
    return undefined;
  }

  #asPrefault({ innerType, defaultValue }: z.core.$ZodPrefaultDef): unknown {
    const input = throughJson(defaultValue);
    if (z.safeParse(innerType, input).success) return input;
    this.isIncomplete = true;
    return undefined;
  }
}

function isStorable(pin: Pin): boolean {
  return throughJson(pin[1]) !== undefined && dequal(decodePins(encodePins([pin])), [pin]);
}

/** The values that parsing has added. */
function additions(input: unknown, output: unknown, path: string[]): Pin[] {
  if (input === undefined) return [[path, output] satisfies Pin].filter(isStorable);
  if (!isRecord(input) || !isRecord(output) || Array.isArray(input) !== Array.isArray(output)) return [];
  return Object.keys(output).flatMap((key) => additions(input[key], output[key], [...path, key]));
}

function fillDefaults(schema: z.ZodType, stored: StoredParams): StoredParams {
  const sent: unknown = JSON.parse(stored.json);
  // The tasks fail on these, and say why.
  if (!schema.safeParse(sent).success) return stored;
  const filling = new Filling();
  const filled = filling.fill(schema, sent);
  const json = JSON.stringify(filled);
  let { pinned } = stored;
  if (filling.isIncomplete) {
    const earlier = decodePins(pinned ?? "[]");
    const paths = new Set(earlier.map(([path]) => JSON.stringify(path)));
    const added = additions(filled, schema.parse(filled), []).filter(([path]) => !paths.has(JSON.stringify(path)));
    if (added.length > 0) pinned = encodePins([...earlier, ...added]);
  }
  const bytes = byteLength(json + (pinned ?? ""));
  if (bytes <= limits.valueBytes) return { json, pinned };
  const size = `${bytes} bytes as JSON, and the limit is ${limits.valueBytes}`;
  throw new Refusal("too_large", `With its defaults filled in, the params value is too large: ${size}.`);
}

/** Undefined for a schema with no defaults. The function throws a Refusal if the result is too large. */
export function defaultsFiller(schema: z.ZodType): ((stored: StoredParams) => StoredParams) | undefined {
  return hasDefaults(schema) ? (stored) => fillDefaults(schema, stored) : undefined;
}
