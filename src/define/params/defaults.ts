// Writes a schema's defaults into a run's params, so that a random or changed default cannot differ between its tasks.
// The parsed params cannot be stored instead: they need not be JSON, and later code must still check them.
import { dequal } from "dequal";
import { z } from "zod";
import { byteLength } from "../../engine/kernel/values/json.ts";
import { limits } from "../../contract/limits.ts";
import type { StoredParams } from "../../contract/spec.ts";
import { Refusal } from "../../engine/kernel/refusal.ts";
import { addPins, type LoosePlace } from "./pins.ts";

type Schema = z.core.$ZodType;

const isRecord = (value: unknown): value is Record<string, unknown> => typeof value === "object" && value !== null;

function hasDefaults(schema: Schema, seen = new Set<Schema>()): boolean {
  if (seen.has(schema)) return false;
  seen.add(schema);
  const { _zod: internals } = schema as z.core.$ZodTypes;
  const { def } = internals;
  if (def.type === "default" || def.type === "prefault" || def.type === "catch") return true;
  // As in `.optional().transform((id) => id ?? newId())`.
  if (def.type === "pipe" && ["optional", "nullable"].includes(def.in._zod.def.type)) return true;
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
  /** Where it met a default that cannot be written as input. */
  readonly loose: LoosePlace[] = [];
  /** False behind a transform, where the value is no longer the input. */
  readonly #writes: boolean;

  constructor(writes: boolean) {
    this.#writes = writes;
  }

  /** `value` has passed `schema`, and is changed in place. */
  fill(schema: Schema, value: unknown, path: string[]): unknown {
    const { def } = (schema as z.core.$ZodTypes)._zod;
    const fill = (inner: Schema): unknown => this.fill(inner, value, path);
    switch (def.type) {
      case "default":
        return value === undefined ? this.#asInput(def.innerType, def.defaultValue, path) : fill(def.innerType);
      case "prefault":
        return value === undefined ? this.#asPrefault(def, path) : fill(def.innerType);
      case "catch":
        if (z.safeParse(def.innerType, value).success) return fill(def.innerType);
        return this.#asInput(def.innerType, z.parse(schema, value), path) ?? value;
      case "optional":
        return value === undefined && z.parse(schema, value) === undefined ? value : fill(def.innerType);
      case "nullable":
        return value === null ? value : fill(def.innerType);
      case "object":
        return this.#fillParts(value, path, Object.keys(def.shape), (key) =>
          Object.hasOwn(def.shape, key) ? def.shape[key] : def.catchall,
        );
      case "array":
        return this.#fillParts(value, path, [], () => def.element);
      case "tuple":
        return this.#fillParts(value, path, Object.keys(def.items), (key) => def.items[Number(key)] ?? def.rest);
      case "record": {
        // One whose keys are an enum has them all.
        const known = def.partial ? [] : [...(def.keyType._zod.values ?? [])];
        return this.#fillParts(value, path, known.map(String), () => def.valueType);
      }
      case "union": {
        const taken = def.options.find((option) => z.safeParse(option, value).success);
        return taken ? fill(taken) : value;
      }
      case "intersection":
        return this.fill(def.right, fill(def.left), path);
      case "pipe":
        return this.#fillPipe(def, value, path);
      case "lazy":
        return fill(def.getter());
      default:
        return "innerType" in def ? fill(def.innerType) : value;
    }
  }

  #fillParts(
    value: unknown,
    path: string[],
    known: string[],
    schemaOf: (key: string) => Schema | null | undefined,
  ): unknown {
    if (!isRecord(value)) return value;
    for (const key of new Set([...Object.keys(value), ...known])) {
      const schema = schemaOf(key);
      const filled = schema && this.fill(schema, Object.hasOwn(value, key) ? value[key] : undefined, [...path, key]);
      if (this.#writes && schema && filled !== undefined) value[key] = filled;
    }
    return value;
  }

  #fillPipe(def: z.core.$ZodPipeDef, value: unknown, path: string[]): unknown {
    const before = this.loose.length;
    const input = this.fill(def.in, value, path);
    if (this.loose.splice(before).length > 0 || input === undefined || input === null) {
      // A transform can put a default anywhere in its result, or make one up for a value that was left out.
      this.loose.push({ path, input });
    } else if (hasDefaults(def.out)) {
      const behind = new Filling(false);
      behind.fill(def.out, z.parse(def.in, input), path);
      for (const place of behind.loose) this.loose.push(place);
    }
    return input;
  }

  /** Zod hands out a default unchecked and untransformed, so it is input only if parsing gives it back. */
  #asInput(schema: Schema, output: unknown, path: string[]): unknown {
    const input = throughJson(output);
    const parsed = z.safeParse(schema, input);
    if (this.#writes && parsed.success && dequal(parsed.data, output)) return input;
    this.loose.push({ path });
    return undefined;
  }

  #asPrefault({ innerType, defaultValue }: z.core.$ZodPrefaultDef, path: string[]): unknown {
    const input = throughJson(defaultValue);
    if (this.#writes && z.safeParse(innerType, input).success) return this.fill(innerType, input, path);
    this.loose.push({ path });
    return undefined;
  }
}

function fillDefaults(schema: z.ZodType, stored: StoredParams): StoredParams {
  const sent: unknown = JSON.parse(stored.json);
  // The tasks fail on these, and say why.
  if (!schema.safeParse(sent).success) return stored;
  const filling = new Filling(true);
  const filled = filling.fill(schema, sent, []);
  const json = JSON.stringify(filled);
  // A copy is parsed, since a transform may change its argument.
  const pinned =
    filling.loose.length > 0 ? addPins(stored.pinned, filling.loose, schema.parse(JSON.parse(json))) : stored.pinned;
  const bytes = byteLength(json + (pinned ?? ""));
  if (bytes <= limits.valueBytes) return { json, pinned };
  const size = `${bytes} bytes as JSON, and the limit is ${limits.valueBytes}`;
  throw new Refusal("too_large", `With its defaults filled in, the params value is too large: ${size}.`);
}

/** Undefined for a schema with no defaults. The function throws a Refusal if the result is too large. */
export function defaultsFiller(schema: z.ZodType): ((stored: StoredParams) => StoredParams) | undefined {
  return hasDefaults(schema) ? (stored) => fillDefaults(schema, stored) : undefined;
}
