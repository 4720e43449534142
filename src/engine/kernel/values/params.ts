// The defaults of a run's params that cannot be stored as input.

export type Pin = [path: string[], value: unknown];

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
  pinned === undefined ? params : decodePins(pinned).reduce(withPin, params);
