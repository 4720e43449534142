// Keeps what parsing made of a default that cannot be written as input, so that later parses give the same.
import { dequal } from "dequal";
import { decodePins, encodePins, fingerprint, type Pin, valueAt } from "../../engine/kernel/values/params.ts";

/** A place in the parsed params whose value comes from such a default, and the input that it was made from. */
export interface LoosePlace {
  path: string[];
  input?: unknown;
}

const isPlain = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && Object.getPrototypeOf(value) === Object.prototype;

function isStorable(pin: Pin): boolean {
  try {
    return dequal(decodePins(encodePins([pin])), [pin]);
  } catch {
    return false;
  }
}

/** Field by field where it can, so that what was sent is not stored twice and a deploy can add a field. */
function pinsOf(path: string[], input: unknown, output: unknown): Pin[] {
  if (output === undefined || dequal(input, output)) return [];
  const isWhole = !isPlain(input) && isStorable([path, output]);
  if (isPlain(output) && !isWhole) {
    return Object.entries(output).flatMap(([key, part]) => pinsOf([...path, key], valueAt(input, [key]), part));
  }
  return [isStorable([path, output]) ? [path, output] : [path, null, fingerprint(output)]];
}

/** `pinned` with the places that it lacks. */
export function addPins(pinned: string | undefined, places: LoosePlace[], parsed: unknown): string | undefined {
  const earlier = decodePins(pinned ?? "[]");
  const known = new Set(earlier.map(([path]) => JSON.stringify(path)));
  const added = places
    .flatMap(({ path, input }) => pinsOf(path, input, valueAt(parsed, path)))
    .filter(([path]) => !known.has(JSON.stringify(path)));
  return added.length > 0 ? encodePins([...earlier, ...added]) : pinned;
}
