import type { ObjectStorage } from "../engine/kernel/runtime.ts";
import { NEVER } from "../engine/kernel/storage/store.ts";

/** A stored string takes two bytes a character if any is beyond Latin-1, so a long one is stored as UTF-8 to fit its row. */
const LONG_TEXT = 512 * 1024;

type Stored = string | Uint8Array;

const encoder = new TextEncoder();
const decoder = new TextDecoder();
const toText = (value: Stored): string => (typeof value === "string" ? value : decoder.decode(value));

export function objectStorage(storage: DurableObjectStorage): ObjectStorage {
  const { kv } = storage;
  return {
    get(key) {
      const value = kv.get<Stored>(key);
      return value === undefined ? undefined : toText(value);
    },
    put: (key, value) => kv.put(key, value.length > LONG_TEXT ? encoder.encode(value) : value),
    delete: (key) => void kv.delete(key),
    list: (range) =>
      Array.from(kv.list<Stored>(range.limit === NEVER ? { ...range, limit: undefined } : range), ([key, value]) => [
        key,
        toText(value),
      ]),
    transaction: (action) => storage.transactionSync(action),
    sync: () => storage.sync(),
    sizeBytes: () => storage.sql.databaseSize,
    getAlarm: () => storage.getAlarm(),
    // It takes effect at once, inside the transaction. A failure breaks the object, which then restarts.
    setAlarm: (atMs) => void storage.setAlarm(atMs),
  };
}
