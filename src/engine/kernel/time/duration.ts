import { Refusal } from "../refusal.ts";

const unitsMs = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1_000, ms: 1 } as const;
const WEEK_MS = 7 * unitsMs.d;
/** Keeps "now plus a duration" a valid date. */
const LONGEST_MS = 36_500 * unitsMs.d;

const PART = /(\d+(?:\.\d+)?)\s*(ms|s|m|h|d|w)\s*/gy;

/** Milliseconds of a text such as "250ms", "1h30m" or "7d". Throws a Refusal. */
export function parseDuration(text: string): number {
  const refuse = (cause: string): Refusal => new Refusal("invalid", `${JSON.stringify(text.slice(0, 40))} ${cause}`);
  const plain = text.trim().toLowerCase();
  if (/^\d+(\.\d+)?$/.test(plain)) throw refuse(`has no unit. Write it as "${plain}s" or "${plain}ms".`);
  let totalMs = 0;
  let read = 0;
  for (const [part, amount, unit] of plain.matchAll(PART)) {
    totalMs += Number(amount) * (unit === "w" ? WEEK_MS : unitsMs[unit as keyof typeof unitsMs]);
    read += part.length;
  }
  if (read === 0 || read < plain.length) {
    throw refuse('is not a duration. Write one such as "250ms", "30s", "1h30m" or "7d".');
  }
  if (/^\s*[\d.]+\s*M\s*$/.test(text))
    throw refuse('could mean minutes or months. Write "m" for minutes, or use days.');
  if (totalMs > LONGEST_MS) throw refuse(`is longer than the limit of ${formatDuration(LONGEST_MS)}.`);
  return Math.round(totalMs);
}

export function formatDuration(ms: number): string {
  let restMs = Math.round(ms);
  let text = "";
  for (const [unit, unitMs] of Object.entries(unitsMs)) {
    if (restMs < unitMs) continue;
    text += `${Math.floor(restMs / unitMs)}${unit}`;
    restMs %= unitMs;
  }
  return text || "0s";
}
