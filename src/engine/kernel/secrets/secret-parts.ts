// The parts of a variable that are secrets by themselves. Code takes a URL or a JSON key apart, and prints a piece.

/** Secrets nest, as a URL in JSON in base64 does, but not deeply. */
const DEEPEST = 8;
const SHORTEST_TOKEN = 16;
/** Masking anything shorter would hide ordinary words, such as "true" or "eu-west". */
export const SHORTEST_SECRET = 8;
const SHORTEST_PASSWORD = 4;

/** A text that may be a secret, or one that its place or name shows to be a password, which counts even if short. */
type Part = string | { password: string };

const PASSWORD_NAME = /(?:password|passwd|passphrase|\b(?:pass|pwd|pw|pin|secret|token|api key))$/;
const SWITCH = /^(?:true|false|none|null)$/i;

const SECRET_NAME =
  /pass|pwd|secret|token|credential|private|(?:keys?|\b(?:pw|pin|auth|sig|salt|cookie))\b|authorization|signature/;
/** By its last word: "token_type" names no secret, and "user_token" does. */
const DESCRIPTIVE_NAME =
  /(?:\b(?:type|kind|mode|method|algorithm|version|env|environment|region|zone|location|host|server|source|domain|endpoint|ur[il]|database|db|catalog|schema|bucket|project(?: id)?|user(?: id)?|email|scope|description|protocol)|name)s?$/;
/** The fields of these are named for what they open, as in `{ passwords: { db } }`. */
const LIST_OF_SECRETS = /(?:passwords|tokens|keys)$/;

const RANDOM = /^(?=.*[a-z])(?=.*[A-Z])(?=.*\d)[A-Za-z\d]+$/;
const ONE_OR_TWO_WORDS = /^[A-Za-z][a-z]{0,14}(?:[ _./-][A-Za-z][a-z]{0,14})?$/;
const WORD = /^(?:[A-Z]?[a-z]{1,14}(?:[A-Z][a-z]{2,14})*|[A-Z]{1,12})?\d{0,4}$/;

const URL_START = /^[a-z][\w+.:-]*:\/\//i;
// Not the URL parser, which refuses a list of hosts and misreads a password with "#" or "/" in it.
const USER_AND_PASSWORD = /:\/\/([^/@:\s]*)(?::([^/?\s]*|(?!\d+\/)[^@\s]*))?@/g;
const QUERY_FIELD = /[?&#]([^=&#?]{1,64})=([^&#\s]+)/g;
/** `Password=two words;` and `password=word user=bob`. */
const SETTINGS = [
  /(?:^|[;\n])\s?([\w .-]{1,64})=\s*("[^"]*"|'[^']*'|\{[^}]*\}|[^;\r\n]+)/g,
  /(?:^|[\s&,])([\w.-]{1,64})=("[^"]*"|'[^']*'|[^\s&,;]+)/g,
];
const AFTER_SCHEME = /^(?:(?:[\w-]+: *)?(?:bearer|basic|token|bot|api-?key) +|whsec_)(\S+)$/i;
const AFTER_USER = /^[^\s:/]+:(?!\/\/) ?(.+)$/;
const PEM_BODY = /-----BEGIN [^-]+-----([^]+?)-----END/g;
/** How JSON, a PEM key and Basic credentials start in base64. */
const BASE64_DOCUMENT = /^(?:Basic +|(?=eyJ|ewo|ew0|LS0t))([A-Za-z\d+/=\s]+)$/;
/** A variable often holds a line end as the two characters "\n". */
const BETWEEN_TOKENS = /(?:[\s,;]|\\[nr])+/;

/** A decoder that gives undefined for a text that is not in its format. */
const lenient =
  <Value>(decode: (text: string) => Value) =>
  (text: string): Value | undefined => {
    try {
      return decode(text);
    } catch {
      return undefined;
    }
  };

const fromJson = lenient((text): unknown => JSON.parse(text));
const fromBase64 = lenient((text) => atob(text));
const fromPercents = lenient(decodeURIComponent);

const asSentAndDecoded = (text: string): string[] => [...new Set([text, fromPercents(text) ?? text])];

const wordsOf = (name: string): string =>
  name
    .replaceAll(/(?<=[a-z])(?=[A-Z])|[\W_]+/g, " ")
    .trim()
    .toLowerCase();

/** Long, and not made of words. */
const isToken = (text: string): boolean =>
  text.length >= SHORTEST_TOKEN && !URL_START.test(text) && !text.split(/[\W_]/).every((piece) => WORD.test(piece));

/** `path` is the names that lead to the field. In doubt it is a secret, as every whole variable is. */
function isSecretField(path: string[], text: string): boolean {
  const names = path.map(wordsOf);
  if (DESCRIPTIVE_NAME.test(names.at(-1) ?? "")) return LIST_OF_SECRETS.test(names.at(-2) ?? "") || RANDOM.test(text);
  if (names.some((name) => SECRET_NAME.test(name))) return true;
  return !ONE_OR_TWO_WORDS.test(text) && !URL_START.test(text);
}

const named = (name: string | undefined, text: string): Part =>
  PASSWORD_NAME.test(wordsOf(name ?? "")) && !SWITCH.test(text) ? { password: text } : text;

function partsOfUrl(url: string): Part[] {
  const credentials = [...url.matchAll(USER_AND_PASSWORD)].flatMap(([, user = "", password]) => [
    ...[...(isToken(user) ? [user] : []), ...(password ? [`${user}:${password}`] : [])].flatMap(asSentAndDecoded),
    ...asSentAndDecoded(password ?? "").map((form) => ({ password: form })),
  ]);
  const fields = [...url.matchAll(QUERY_FIELD)].flatMap(([, name = "", value = ""]) =>
    isSecretField([name], value)
      ? [value, value.replaceAll("+", " ")].flatMap(asSentAndDecoded).map((form) => named(name, form))
      : [],
  );
  const [, ...segments] = url.replace(URL_START, "").split(/[/?#&]/);
  const tokens = segments.filter((segment) => !/=[^=]/.test(segment) && isToken(segment));
  return [...credentials, ...fields, ...tokens.flatMap(asSentAndDecoded)];
}

const partsOfSettings = (text: string): Part[] =>
  SETTINGS.flatMap((pattern) => [...text.matchAll(pattern)]).flatMap(([, name = "", written = ""]) => {
    const value = written.trim().replace(/^["'{](.*)["'}]$/s, "$1");
    return isSecretField([name], value) ? [named(name, value)] : [];
  });

const partsOfPem = (text: string): string[] =>
  [...text.matchAll(PEM_BODY)].flatMap(([, body = ""]) => {
    const lines = body.split(BETWEEN_TOKENS);
    return [...lines, lines.join("")];
  });

function partsOfText(text: string, depth: number): Part[] {
  const json = /^[[{"]/.test(text) ? fromJson(text) : undefined;
  if (json !== undefined) return partsOfValue(json, [], depth + 1);
  const encoded = BASE64_DOCUMENT.exec(text)?.[1];
  const decoded = encoded && fromBase64(encoded)?.trim();
  const tokens = text.split(BETWEEN_TOKENS);
  return [
    ...(decoded ? [decoded, ...partsOfText(decoded, depth + 1)] : []),
    ...tokens.flatMap((token) => (token.includes("://") ? partsOfUrl(token.replace(/^\w+=/, "")) : [])),
    ...tokens.filter((token) => !/=[^=]/.test(token) && isToken(token)),
    ...[text, ...tokens].flatMap((token) => AFTER_USER.exec(URL_START.test(token) ? "" : token)?.[1] ?? []),
    ...partsOfSettings(text),
    ...partsOfPem(text),
    ...(AFTER_SCHEME.exec(text)?.slice(1) ?? []),
  ];
}

/** A binding, or a test's stand-in for one, is an instance of a class or has methods. */
const isData = (value: object): boolean =>
  Array.isArray(value) ||
  (Object.getPrototypeOf(value) === Object.prototype &&
    !Object.values(value).some((part) => typeof part === "function"));

function partsOfValue(value: unknown, path: string[], depth: number, seen = new Set<object>()): Part[] {
  if (typeof value === "number")
    return SECRET_NAME.test(wordsOf(path.at(-1) ?? "")) ? [named(path.at(-1), String(value))] : [];
  if (typeof value === "string") {
    const text = value.trim();
    if (isSecretField(path, text)) return [named(path.at(-1), text), ...partsOfText(text, depth)];
    // A field that only describes can still carry a secret, as a "url" with a password does.
    return /:\/\/|=|^[[{]/.test(text) ? partsOfText(text, depth) : [];
  }
  if (typeof value !== "object" || value === null || depth > DEEPEST || seen.has(value) || !isData(value)) return [];
  seen.add(value);
  return Object.entries(value).flatMap(([name, part]) =>
    partsOfValue(part, Array.isArray(value) ? path : [...path, name], depth + 1, seen),
  );
}

/** A text variable and its secret parts, or the secret fields of a variable that is JSON. */
export function secretsOf(name: string, variable: unknown): string[] {
  const text = typeof variable === "string" ? variable.trim() : undefined;
  const parts = text === undefined ? partsOfValue(variable, [], 0) : [named(name, text), ...partsOfText(text, 0)];
  return parts.flatMap((part) => {
    const [secret, shortest] = typeof part === "string" ? [part, SHORTEST_SECRET] : [part.password, SHORTEST_PASSWORD];
    return secret.trim().length >= shortest ? secret.trim() : [];
  });
}
