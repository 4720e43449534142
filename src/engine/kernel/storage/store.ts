export interface Range {
  prefix: string;
  /** Exclusive bounds. */
  startAfter?: string;
  end?: string;
  limit: number;
  reverse?: boolean;
}

/** An object's stored state: text under ordered keys. Each put or delete is one billed row. */
export interface Store {
  get(key: string): string | undefined;
  put(key: string, value: string): void;
  delete(key: string): void;
  list(range: Range): [key: string, value: string][];
}

/** Whole numbers from 0 up, as keys that sort by value. */
export const sortable = (value: number): string => String(Math.ceil(value)).padStart(16, "0");

/** A time that never comes, and still fits in JSON and in a key. */
export const NEVER = Number.MAX_SAFE_INTEGER;

export function readJson<Value>(store: Store, key: string): Value | undefined {
  const text = store.get(key);
  return text === undefined ? undefined : (JSON.parse(text) as Value);
}

export function listJson<Value>(store: Store, range: Range): [key: string, value: Value][] {
  return store.list(range).map(([key, text]) => [key, JSON.parse(text) as Value]);
}

export const putJson = (store: Store, key: string, value: unknown): void => store.put(key, JSON.stringify(value));

/** The time in the first key of the form `prefix` + `sortable(time)` + anything. */
export function firstTime(store: Store, prefix: string): number {
  const [first] = store.list({ prefix, limit: 1 });
  return first ? Number(first[0].slice(prefix.length, prefix.length + 16)) : NEVER;
}

export const dueRange = (prefix: string, now: number, limit: number): Range => ({
  prefix,
  end: prefix + sortable(now + 1),
  limit,
});

/** The distinct values of what follows `prefix` up to the next "/". It reads one row for each. */
export function distinctParts(store: Store, prefix: string): string[] {
  const parts: string[] = [];
  for (let startAfter: string | undefined; ;) {
    const [key] = store.list({ prefix, startAfter, limit: 1 })[0] ?? [];
    if (key === undefined) return parts;
    const part = key.slice(prefix.length, key.indexOf("/", prefix.length));
    parts.push(part);
    startAfter = `${prefix}${part}/~`;
  }
}
