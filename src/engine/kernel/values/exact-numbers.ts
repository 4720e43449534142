// JSON.parse rounds a long id to the nearest double, and a run would go on with another id. Every way in reads here.
import { Refusal } from "../refusal.ts";

/** What becomes of a number that a double would change. "quote" is for senders who cannot be asked to do so. */
export type InexactNumbers = "refuse" | "quote";

/** A double holds any 15 digits, unless the exponent is extreme. Most bodies need no closer look. */
const MAYBE_INEXACT = /\d[\d.]{15}|\d[eE][+-]?\d{3}/;
const WRITTEN_WHOLE = /^(-?\d+)(?:\.0+)?$/;
/** The most that `toExponential` gives. */
const MOST_DIGITS = 101;

/** Its size is 0.digits × 10^point, with no zero at either end of the digits. */
interface Decimal {
  digits: string;
  point: number;
}

function decimalOf(text: string): Decimal {
  const [, whole = "", fraction = "", exponent = "0"] = /^[+-]?(\d*)\.?(\d*)(?:e(.+))?$/i.exec(text) ?? [];
  const padded = (whole + fraction).replace(/^0+/, "");
  let length = padded.length;
  while (padded[length - 1] === "0") length--;
  const point = length === 0 ? 0 : padded.length - fraction.length + Number(exponent);
  return { digits: padded.slice(0, length), point };
}

function spells(text: string, { digits, point }: Decimal): boolean {
  const other = decimalOf(text);
  return other.digits === digits && other.point === point;
}

/** Many languages print the double 0.1 as 0.10000000000000001. Reading that loses nothing. */
function isPrintOf(value: number, written: Decimal): boolean {
  const { digits, point } = written;
  if (spells(String(value), written)) return true;
  if (digits.length >= MOST_DIGITS) return false;
  // At a tie JavaScript rounds up, and C to the even digit.
  const isTie = spells(value.toExponential(MOST_DIGITS - 1), { digits: `${digits}5`, point });
  return isTie || spells(value.toExponential(digits.length - 1), written);
}

function isKept(source: string, value: number, inexact: InexactNumbers): boolean {
  if (!Number.isFinite(value)) return false;
  if (!WRITTEN_WHOLE.test(source)) return isPrintOf(value, decimalOf(source));
  if (Number.isSafeInteger(value)) return true;
  // A few long ids happen to survive. They are quoted like their neighbours, so that a field has one type.
  return inexact === "refuse" && spells(String(value), decimalOf(source));
}

/** A whole number as its digits, however it was written, and any other as it came. */
function quote(source: string, value: number): string {
  const { digits, point } = decimalOf(source);
  if (!Number.isFinite(value) || point < digits.length) return source;
  return (value < 0 ? "-" : "") + digits.padEnd(point, "0");
}

/** The number that `source` spells. If a double would change it, a Refusal or a string. */
export function parseExactNumber(source: string, inexact: InexactNumbers): number | string {
  const value = Number(source);
  if (!MAYBE_INEXACT.test(source) || isKept(source, value, inexact)) return value;
  if (inexact === "quote") return quote(source, value);
  const fault = Math.abs(value) > Number.MAX_SAFE_INTEGER ? "is too large" : "has too many decimal places";
  const shown = source.length > 40 ? `${source.slice(0, 40)}…` : source;
  throw new Refusal("invalid", `The number ${shown} ${fault} to be kept exactly. Send it as a string, in quotes.`);
}

/** As JSON.parse, but no number changes. `notJson` starts the Refusal of bad syntax: "The body is not JSON". */
export function parseExactJson(text: string, notJson: string, inexact: InexactNumbers): unknown {
  const keepExact = (_key: string, value: unknown, context?: { source?: string }): unknown =>
    typeof value === "number" && context?.source ? parseExactNumber(context.source, inexact) : value;
  try {
    return JSON.parse(text, MAYBE_INEXACT.test(text) ? keepExact : undefined);
  } catch (error) {
    if (error instanceof Refusal) throw error;
    throw new Refusal("invalid", `${notJson}: ${(error as Error).message.replace(/\s+/g, " ")}.`);
  }
}
