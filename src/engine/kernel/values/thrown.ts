// Code can throw anything: a Response, a cycle, an error whose getters throw. Nothing here throws in turn.
import { limits } from "../../../contract/limits.ts";
import { clip } from "./text.ts";
import type { ErrorView } from "../../../contract/views/common.ts";

const UNWRITABLE = "[a value that cannot be written out]";
const NAME_LENGTH = 100;
/** A getter can make up causes without end. */
const MOST_CAUSES_READ = 1_000;
const MOST_MEMBERS_SHOWN = 3;
/** Of a longer chain, this many links are shown from each end. */
const LINKS_AT_EACH_END = 5;

function orElse<Value>(read: () => Value, fallback: Value): Value {
  try {
    return read();
  } catch {
    return fallback;
  }
}

/** As `instanceof`, which throws for a revoked proxy. */
export const isInstance = <Instance>(value: unknown, type: new (...rest: never[]) => Instance): value is Instance =>
  orElse(() => value instanceof type, false);

const isObject = (value: unknown): value is object => typeof value === "object" && value !== null;

/** The tag finds the errors of another realm. */
const isError = (value: unknown): value is Error =>
  isInstance(value, Error) || orElse(() => Object.prototype.toString.call(value) === "[object Error]", false);

export const fieldOf = (value: unknown, name: string): unknown =>
  orElse((): unknown => (isObject(value) ? Reflect.get(value, name) : undefined), undefined);

/** Only the host is named, since a path or a query can hold a credential. */
export function describeResponse({ status, url }: Pick<Response, "status" | "url">): string {
  const host = URL.parse(url)?.host;
  return `HTTP ${status}${host ? ` from ${host}` : ""}`;
}

function plainFormOf(value: object): unknown {
  if (value instanceof Response) return describeResponse(value);
  if (value instanceof Map || value instanceof Set) return [...value];
  if (!isError(value)) return value;
  const error = `${value.name}: ${value.message}`;
  const [errors, cause] = [fieldOf(value, "errors"), fieldOf(value, "cause")];
  return errors === undefined && cause === undefined ? error : { error, errors, cause };
}

/** JSON, with words for what JSON has no form for. `without` is a field that the caller shows by itself. */
function spellOut(value: unknown, without?: string): string {
  if (!isObject(value)) return String(value);
  const parents: unknown[] = [];
  function replace(this: unknown, key: string, part: unknown): unknown {
    if (typeof part === "bigint") return `${part}n`;
    if (this === value && key === without) return undefined;
    if (!isObject(part)) return part;
    parents.length = parents.lastIndexOf(this) + 1;
    if (parents.includes(part)) return "[a cycle]";
    const plain = plainFormOf(part);
    parents.push(part, plain);
    return plain;
  }
  return orElse(() => JSON.stringify(value, replace) ?? UNWRITABLE, UNWRITABLE);
}

function nameOf(thrown: unknown): string {
  if (isInstance(thrown, Response)) return "Response";
  return isError(thrown) ? orElse(() => spellOut(thrown.name), "Error") : "Error";
}

/** Without its causes. */
export function messageOf(thrown: unknown): string {
  return orElse(() => {
    if (thrown instanceof Response) return describeResponse(thrown);
    return isError(thrown) ? spellOut(thrown.message) : spellOut(thrown, "cause");
  }, UNWRITABLE);
}

function headline(thrown: unknown): string {
  const message = messageOf(thrown);
  return isError(thrown) ? nameOf(thrown) + (message && `: ${message}`) : message;
}

function withStack(thrown: unknown): string {
  const stack = isError(thrown) && fieldOf(thrown, "stack");
  return typeof stack === "string" && stack.includes(messageOf(thrown)) ? stack : headline(thrown);
}

type Link = [relation: string, thrown: unknown];

function linksOf(thrown: unknown): Link[] {
  const links: Link[] = [];
  const errors = isError(thrown) && fieldOf(thrown, "errors");
  const members: unknown[] = Array.isArray(errors) ? errors : [];
  for (const [at, member] of members.slice(0, MOST_MEMBERS_SHOWN).entries()) {
    links.push([`error ${at + 1} of ${members.length}: `, member]);
  }
  // What `using` throws when both the block and the disposal fail.
  if (nameOf(thrown) === "SuppressedError") {
    links.push(["on disposal ", fieldOf(thrown, "error")], ["after ", fieldOf(thrown, "suppressed")]);
  }
  const cause = fieldOf(thrown, "cause");
  return cause === undefined || cause === null ? links : [...links, ["caused by ", cause]];
}

/** What lies behind a thrown value, in words, outermost first. Each error comes once. */
function causesOf(thrown: unknown, write: (thrown: unknown) => string): string[] {
  const seen = new Set([thrown]);
  const found: Link[] = [];
  const next = (from: unknown): Link[] => orElse(() => linksOf(from), []).toReversed();
  const pending = next(thrown);
  for (let link = pending.pop(); link && found.length < MOST_CAUSES_READ; link = pending.pop()) {
    if (seen.has(link[1])) continue;
    seen.add(link[1]);
    found.push(link);
    pending.push(...next(link[1]));
  }
  const inWords = (links: Link[]): string[] => links.map(([relation, cause]) => relation + write(cause));
  const leftOut = found.length - 2 * LINKS_AT_EACH_END;
  if (leftOut <= 0) return inWords(found);
  const [outermost, innermost] = [found.slice(0, LINKS_AT_EACH_END), found.slice(-LINKS_AT_EACH_END)];
  return [...inWords(outermost), `${leftOut} more`, ...inWords(innermost)];
}

/** Cuts the longest parts first, so that a long message cannot push out a short cause. */
function joinWithin(parts: string[], separator: string, length: number): string {
  let room = length - separator.length * (parts.length - 1);
  let share = room;
  for (const [at, partLength] of parts
    .map((part) => part.length)
    .sort((a, b) => a - b)
    .entries()) {
    share = Math.floor(room / (parts.length - at));
    if (partLength > share) break;
    room -= partLength;
  }
  return parts.map((part) => clip(part, share)).join(separator);
}

/** The error as it is stored: masked, with its causes in the message, and within the limit. */
export function describeThrown(thrown: unknown, mask: (text: string) => string): ErrorView {
  const parts = [messageOf(thrown), ...causesOf(thrown, headline)].filter(Boolean).map((part) => mask(part));
  return { name: clip(mask(nameOf(thrown)), NAME_LENGTH), message: joinWithin(parts, "; ", limits.messageLength) };
}

/** Any value, for a log. An error comes with its stack, and with its causes and theirs. */
export const formatValue = (value: unknown): string =>
  isError(value) || isInstance(value, Response) ? formatThrown(value) : spellOut(value);

export const formatThrown = (thrown: unknown): string => [withStack(thrown), ...causesOf(thrown, withStack)].join("\n");
