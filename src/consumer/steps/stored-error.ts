// An error that a task's code has caught is thrown again in its later passes, so what code looks at is stored.
import type { StoredError } from "../../contract/steps.ts";
import { FailError, SkipError } from "../../define/errors.ts";
import { HttpError } from "../../define/policy/http-error.ts";
import { clip } from "../../engine/kernel/values/text.ts";
import { describeThrown, fieldOf, isInstance, messageOf } from "../../engine/kernel/values/thrown.ts";

const MOST_CAUSES = 3;
const MOST_FIELDS = 20;
/** An HttpError's body is no longer. */
const FIELD_LENGTH = 4_096;

/** A class of the user's own cannot be found again in another isolate. Its errors keep their `name`. */
const classes = { FailError, SkipError, TypeError, RangeError, SyntaxError };

const isPlain = (value: unknown): value is string | number | boolean | null =>
  value === null || typeof value === "string" || typeof value === "boolean" || Number.isFinite(value);

function fieldsOf(thrown: object, mask: (text: string) => string): StoredError["fields"] {
  // A getter is not called, since it may throw.
  const fields = Object.entries(Object.getOwnPropertyDescriptors(thrown))
    .filter(([name, { enumerable, value }]) => enumerable && isPlain(value) && name !== "name" && name !== "message")
    .map(([name, { value }]) => [name, typeof value === "string" ? clip(mask(value), FIELD_LENGTH) : value]);
  return Object.fromEntries(fields.slice(0, MOST_FIELDS)) as StoredError["fields"];
}

export function storeError(thrown: unknown, mask: (text: string) => string, depth = 0): StoredError {
  const stored: StoredError = { name: describeThrown(thrown, mask).name, message: clip(mask(messageOf(thrown))) };
  if (!isInstance(thrown, Object)) return stored;
  stored.type = Object.entries({ HttpError, ...classes }).find(([, type]) => isInstance<Error>(thrown, type))?.[0];
  stored.fields = fieldsOf(thrown, mask);
  const cause = fieldOf(thrown, "cause");
  if (cause !== undefined && depth < MOST_CAUSES) stored.cause = storeError(cause, mask, depth + 1);
  return stored;
}

function emptyError({ type = "", fields = {} }: StoredError): Error {
  if (type !== "HttpError") return new (classes[type as keyof typeof classes] ?? Error)();
  const headers = new Headers(typeof fields.retryAfter === "string" ? { "retry-after": fields.retryAfter } : {});
  return new HttpError({ status: Number(fields.status), headers, url: "" });
}

export function reviveError(stored: StoredError): Error {
  const { name, message, fields, cause } = stored;
  const error = Object.assign(emptyError(stored), fields, { name, message, stack: `${name}: ${message}` });
  return cause ? Object.assign(error, { cause: reviveError(cause) }) : error;
}
