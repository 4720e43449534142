// Finds input that a zod schema would silently strip. It reads the schema, since a transform may rename keys on purpose.
import { z } from "zod";

export interface DroppedKey {
  path: PropertyKey[];
  /** The keys that the schema has in that place. */
  known: string[];
}

const isRecord = (value: unknown): value is Record<string, unknown> => typeof value === "object" && value !== null;

function inChildren(
  value: unknown,
  path: PropertyKey[],
  schemaOf: (key: string) => z.core.$ZodType | null | undefined,
): DroppedKey[] {
  if (!isRecord(value)) return [];
  return Object.entries(value).flatMap(([key, child]) => {
    const schema = isRecord(child) && schemaOf(key);
    return schema ? droppedKeys(schema, child, [...path, Array.isArray(value) ? Number(key) : key]) : [];
  });
}

/** The two sides of an intersection are compared pair by pair. */
const MOST_COMPARED = 1_000;

const isWithin = (inner: DroppedKey, outer: DroppedKey): boolean =>
  outer.path.every((key, depth) => inner.path[depth] === key);

/** `value` has passed `schema`. */
export function droppedKeys(schema: z.core.$ZodType, value: unknown, path: PropertyKey[] = []): DroppedKey[] {
  if (!isRecord(value)) return [];
  const { def } = (schema as z.core.$ZodTypes)._zod;
  switch (def.type) {
    case "object": {
      const { shape, catchall } = def;
      const unknown = catchall ? [] : Object.keys(value).filter((key) => !Object.hasOwn(shape, key));
      const known = unknown.length > 0 ? Object.keys(shape) : [];
      return [
        ...unknown.map((key) => ({ path: [...path, key], known })),
        ...inChildren(value, path, (key) => (Object.hasOwn(shape, key) ? shape[key] : catchall)),
      ];
    }
    case "array":
      return inChildren(value, path, () => def.element);
    case "tuple":
      return inChildren(value, path, (key) => def.items[Number(key)] ?? def.rest);
    case "record":
      return inChildren(value, path, () => def.valueType);
    case "union": {
      const taken = def.options.find((option) => z.safeParse(option, value).success);
      return taken ? droppedKeys(taken, value, path) : [];
    }
    case "intersection": {
      const left = droppedKeys(def.left, value, path).slice(0, MOST_COMPARED);
      const right = droppedKeys(def.right, value, path).slice(0, MOST_COMPARED);
      return [
        ...left.filter((key) => right.some((other) => isWithin(key, other))),
        ...right.filter((key) => left.some((other) => isWithin(key, other))),
      ];
    }
    case "pipe":
      return droppedKeys(def.in, value, path);
    case "lazy":
      return droppedKeys(def.getter(), value, path);
    default:
      return "innerType" in def ? droppedKeys(def.innerType, value, path) : [];
  }
}
