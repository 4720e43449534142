// The defaults of a run's params that cannot be stored as input.
import { digest } from "./digest.ts";
import { formatValue } from "./thrown.ts";

/** A value that cannot be stored at all, such as a class's instance, has a fingerprint in its place. */
export type Pin = [path: string[], value: unknown, fingerprint?: string];

export const fingerprint = (value: unknown): string => digest(formatValue(value));

export const valueAt = (root: unknown, path: string[]): unknown =>
  path.reduce(
    (value, key) => (typeof value === "object" && value !== null ? Reflect.get(value, key) : undefined),
    root,
  );

export function encodePins(pins: Pin[]): string {
  return JSON.stringify(pins, function (this: Record<string, unknown>, key, value: unknown) {
    return this[key] instanceof Date ? { $date: value } : value;
  });
}

export const decodePins = (pinned: string): Pin[] =>
  JSON.parse(pinned, (_key, value: { $date?: unknown } | null) =>
    typeof value?.$date === "string" ? new Date(value.$date) : value,
  ) as Pin[];

function withPin(target: unknown, [[key, ...rest], value]: Pin): unknown {
  if (key === undefined) return value;
  if (typeof target !== "object" || target === null) return target;
  const inner = withPin(Reflect.get(target, key), [rest, value]);
  return Array.isArray(target) ? Object.assign([...target], { [key]: inner }) : { ...target, [key]: inner };
}

export const withPins = (params: unknown, pinned: string | undefined): unknown =>
  pinned === undefined
    ? params
    : decodePins(pinned)
        .filter((pin) => pin[2] === undefined)
        .reduce(withPin, params);

const kindOf = (value: unknown): string => Object.prototype.toString.call(value);

/** A pin that cannot stand in for what this parse gave: its value was never stored, or today's code has another type. */
export const findMisfit = (parsed: unknown, pinned: string): Pin | undefined =>
  decodePins(pinned).find(([path, kept, print]) => {
    const value = valueAt(parsed, path);
    if (value === undefined) return false;
    return print === undefined
      ? value !== null && kept !== null && kindOf(value) !== kindOf(kept)
      : print !== fingerprint(value);
  });
