import { secretsOf } from "./secret-parts.ts";

const MASK = "***";
/** Masking anything shorter would hide ordinary words, such as "true" or "eu-west". */
const SHORTEST_SECRET = 8;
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
  ...base64Forms(secret),
];

function secretForms(env: object, unmasked: readonly string[]): string[] {
  const secrets = Object.entries(env)
    .flatMap(([name, value]: [string, unknown]) => {
      if (name === "BIDE_URL" || unmasked.includes(name)) return [];
      return TOKEN_LIST.test(name) && typeof value === "string" ? value.split(",") : secretsOf(value);
    })
    .map((secret) => secret.trim())
    .filter((secret) => secret.length >= SHORTEST_SECRET);
  // Longest first, so that a secret which contains another is hidden whole.
  return [...new Set([...new Set(secrets)].flatMap(formsOf))].sort((a, b) => b.length - a.length);
}

/** Hides the values of the Worker's variables, and their secret parts, in a text. It costs nothing until it is used. */
export function createMask(env: object, unmasked: readonly string[]): (text: string) => string {
  let forms: string[] | undefined;
  return (text) => {
    forms ??= secretForms(env, unmasked);
    return forms.reduce((masked, form) => (masked.includes(form) ? masked.replaceAll(form, MASK) : masked), text);
  };
}
