import { SHORTEST_SECRET, secretsOf } from "./secret-parts.ts";

const MASK = "***";
/** What `clip` and `show` put at a cut. */
const CUT = "…";
const SHORTEST_START = 4;
const TOKEN_LIST = /^BIDE_.*TOKEN/;

/** Base64 of a secret alone, and what stays of it at each alignment inside a longer text, as in "user:secret". */
function base64Forms(secret: string): string[] {
  const binary = Array.from(new TextEncoder().encode(secret), (byte) => String.fromCharCode(byte)).join("");
  const inner = [0, 1, 2].map((shift) =>
    btoa("\0".repeat(shift) + binary).slice(Math.ceil((shift * 4) / 3), Math.floor(((shift + binary.length) * 4) / 3)),
  );
  const whole = btoa(binary);
  return [whole, whole.replaceAll("=", ""), ...inner].flatMap((form) => [
    form,
    form.replaceAll("+", "-").replaceAll("/", "_"),
  ]);
}

const escapeForJson = (text: string): string => JSON.stringify(text).slice(1, -1);

const formsOf = (secret: string): string[] => [
  secret,
  encodeURIComponent(secret.toWellFormed()),
  new URLSearchParams({ s: secret }).toString().slice("s=".length),
  escapeForJson(secret),
  // As in a logged request whose body is JSON.
  escapeForJson(escapeForJson(secret)),
  // Those of a short password are short enough to turn up by chance.
  ...base64Forms(secret).filter((form) => form.length >= SHORTEST_SECRET),
];

function secretForms(env: object, unmasked: readonly string[]): string[] {
  const secrets = Object.entries(env).flatMap(([name, value]: [string, unknown]) => {
    if (name === "BIDE_URL" || unmasked.includes(name)) return [];
    if (!TOKEN_LIST.test(name) || typeof value !== "string") return secretsOf(name, value);
    return value
      .split(",")
      .map((token) => token.trim())
      .filter((token) => token.length >= SHORTEST_SECRET);
  });
  // Longest first, so that a secret which contains another is hidden whole.
  return [...new Set([...new Set(secrets)].flatMap(formsOf))].sort((a, b) => b.length - a.length);
}

/** A short password is hidden only where it is no part of a longer word or number. */
function hide(text: string, form: string): string {
  if (!text.includes(form)) return text;
  if (form.length >= SHORTEST_SECRET) return text.replaceAll(form, MASK);
  const literal = form.replaceAll(/[$()*+.?[\\\]^{|}]/g, "\\$&");
  // An escape, such as "\n" or "%3A", ends in a letter or a digit and is no word.
  return text.replaceAll(new RegExp(`(?<=^|[^a-zA-Z\\d]|\\\\[nrt]|%[\\dA-F]{2})${literal}(?![a-zA-Z\\d])`, "g"), MASK);
}

/** For a text that was cut before it came here, and may end in the start of a secret. */
function hideEnd(text: string, forms: string[]): string {
  let end = text.length;
  for (const form of forms) {
    const start = form.slice(0, SHORTEST_START);
    let at = text.indexOf(start, text.length - form.length);
    while (at >= 0 && !form.startsWith(text.slice(at))) at = text.indexOf(start, at + 1);
    if (at >= 0) end = Math.min(end, at);
  }
  return end < text.length ? text.slice(0, end) + MASK : text;
}

/** Hides the values of the Worker's variables, and their secret parts, in a text. It costs nothing until it is used. */
export function createMask(env: object, unmasked: readonly string[]): (text: string) => string {
  let forms: string[] | undefined;
  return (text) => {
    const known = (forms ??= secretForms(env, unmasked));
    const pieces = text.split(CUT).map((piece, at, all) => (at < all.length - 1 ? hideEnd(piece, known) : piece));
    return known.reduce(hide, pieces.join(CUT));
  };
}
