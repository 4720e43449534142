import { SYSTEM_DAG } from "../../engine/kernel/names.ts";
import type { Runtime } from "../../engine/kernel/runtime.ts";
import { readMark, writeMark } from "../../history/marks.ts";

const MB = 1_000_000;

/** A Worker cannot tell which plan it is on, so each plan's limit has its own warning. */
const LIMITS = [
  { bytes: 500 * MB, words: "500 MB on the Free plan (on a paid plan, 10 GB)" },
  { bytes: 10_000 * MB, words: "10 GB" },
];
const WARN_AT = 0.7;
/** Lower than WARN_AT, so that a size which hovers there is one incident. */
const OVER_AT = 0.6;

interface StorageMark {
  /** How many of the limits have an incident now. */
  warned: number;
  /** Alerts so far. It numbers the next one, so that one raised twice is still sent once. */
  alerts: number;
}

export async function alertIfFilling(db: D1Database, runtime: Runtime, sizeBytes: number): Promise<void> {
  const stored = await readMark(db, "storage");
  const mark: StorageMark = stored === undefined ? { warned: 0, alerts: 0 } : (JSON.parse(stored) as StorageMark);
  const near = LIMITS.filter(({ bytes }, at) => sizeBytes >= bytes * (at < mark.warned ? OVER_AT : WARN_AT));
  if (near.length === mark.warned) return;
  const limit = near.at(-1);
  if (limit && near.length > mark.warned) {
    await runtime.callDag(SYSTEM_DAG, "raiseAlert", {
      id: `storage_filling/${++mark.alerts}`,
      kind: "storage_filling",
      message: `Bide's D1 database holds ${Math.round(sizeBytes / MB)} MB, and D1 stops at ${limit.words}. Shorten the scheduler's retention, or log less.`,
      at: new Date(runtime.now()).toISOString(),
    });
  }
  await writeMark(db, "storage", JSON.stringify({ ...mark, warned: near.length }));
}
