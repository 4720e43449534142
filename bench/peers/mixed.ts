// The mixed load: list the items, fetch each from a partner that takes 20 calls at once, and count what came back.
import { pause } from "./workloads.ts";

export const ITEMS = 200;
export const SLOTS = 20;
export const BUSY_DELAY_MS = 200;
const CALL_MS = 50;
const OUTPUT_LENGTH = 10_000;

export const listItems = (): number[] => Array.from({ length: ITEMS }, (_, index) => index);

/** Only early items, so that their delays can pass while the others run. */
const isBusyAtFirst = (item: number): boolean => item < ITEMS / 2 && item % 5 === 0;

/** With every slot in use from start to end. */
export const MIXED_CRITICAL_MS = ((ITEMS + listItems().filter(isBusyAtFirst).length) * CALL_MS) / SLOTS;

export class BusyError extends Error {}

export interface Fetched {
  item: number;
  text: string;
  /** The calls that were under way when this one began, itself included. */
  atOnce: number;
  /** How long after the partner's refusal it began. */
  afterMs?: number;
}

// The partner's own state. Each engine runs all its tasks in one process or isolate here, so they share it.
let underWay = 0;
const refusedAt = new Map<string, number>();

/** Hard to compress, as an engine that compresses would otherwise store next to nothing. */
const randomText = (): string =>
  btoa(String.fromCharCode(...crypto.getRandomValues(new Uint8Array((OUTPUT_LENGTH * 3) / 4))));

export async function fetchItem(runId: string, item: number, log: (line: string) => void): Promise<Fetched> {
  const key = `${runId}/${item}`;
  const refused = refusedAt.get(key);
  const afterMs = refused === undefined ? undefined : Date.now() - refused;
  log(`Fetching item ${item}`);
  const atOnce = ++underWay;
  await pause(CALL_MS);
  underWay--;
  if (isBusyAtFirst(item) && !refusedAt.delete(key)) {
    refusedAt.set(key, Date.now());
    throw new BusyError("The partner is busy.");
  }
  log(`Fetched item ${item}`);
  return { item, text: randomText(), atOnce, afterMs };
}

/** The items that are whole and in their place, and kept to the limit and the delay. Clocks are coarse, hence the 0.9. */
export const countRight = (results: readonly (Fetched | null)[]): number =>
  results.filter(
    (result, item) =>
      result?.item === item &&
      result.text.length === OUTPUT_LENGTH &&
      result.atOnce <= SLOTS &&
      (!isBusyAtFirst(item) || (result.afterMs ?? 0) >= 0.9 * BUSY_DELAY_MS),
  ).length;
