// A run's params as they are stored.

export interface StoredParams {
  /** What was sent, with the schema's defaults filled in. */
  json: string;
  /** Defaults that the schema would not take back as input, such as a Date. They are laid over what it gives. */
  pinned?: string;
}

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
