// The ways in which services say "slow down", and for how long.
import { parseDuration } from "../../engine/kernel/time/duration.ts";
import type { HttpError } from "./http-error.ts";

/** 420 is "enhance your calm", and 529 "overloaded". */
const SLOW_DOWN_STATUSES = new Set([420, 429, 503, 529]);
/** Refusals that are for the time being if they say when to come back. */
const PASSING_STATUSES = new Set([403, 409, 413, 418, 423, 425]);

const THROTTLING_CODE = [
  // Google, and Salesforce
  "(?:user|sharing)?RateLimitExceeded|RATE_LIMIT_EXCEEDED|REQUEST_LIMIT_EXCEEDED",
  // AWS
  "(?:Throttling|(?:Request|EC2)?Throttled|TooManyRequests|ProvisionedThroughputExceeded)(?:Exception)?",
  "RequestLimitExceeded|BandwidthLimitExceeded|PriorRequestNotComplete|SlowDown",
].join("|");
/** Only where an error's code stands, since a body may also repeat what was sent. */
const CODE_IN_BODY = new RegExp(
  `(?:"(?:__type|code|errorCode|reason)"\\s*:\\s*"(?:[\\w.]*#)?|<Code>)(?:${THROTTLING_CODE})["<]`,
  "i",
);
const CODE_IN_HEADER = new RegExp(`^(?:${THROTTLING_CODE})\\b`, "i");
const WORDS_IN_BODY = /\b(?:rate (?:limit )?exceeded|request limit reached)\b/i;
const GITHUB_SECONDARY_LIMIT = /secondary rate limit|abuse detection/i;
/** What GitHub's manual asks for when its answer names no time. */
const GITHUB_SECONDARY_WAIT_MS = 60_000;

const NUMBER = /^\d+(\.\d+)?$/;
/** A reset is a wait in seconds, or a Unix time in seconds or milliseconds. Only its size tells which. */
const SMALLEST_UNIX_SECONDS = 1e9;
const SMALLEST_UNIX_MS = 1e12;

function untilDateMs(text: string, nowMs: number): number | undefined {
  // Date.parse alone would read junk such as "-3" as a year.
  if (!/\d\d:\d\d/.test(text)) return undefined;
  // HTTP's oldest date format names no zone and means GMT.
  const atMs = Date.parse(/:\d\d \d{4}$/.test(text) ? `${text} GMT` : text);
  return Number.isNaN(atMs) ? undefined : atMs - nowMs;
}

function retryAfterMs(headers: Headers, nowMs: number): number | undefined {
  const exact = headers.get("retry-after-ms") ?? headers.get("x-ms-retry-after-ms") ?? "";
  if (NUMBER.test(exact)) return Number(exact);
  const text = headers.get("retry-after") ?? "";
  return NUMBER.test(text) ? Number(text) * 1000 : untilDateMs(text, nowMs);
}

function untilResetMs(text: string, nowMs: number): number | undefined {
  if (NUMBER.test(text)) {
    const number = Number(text);
    if (number >= SMALLEST_UNIX_MS) return number - nowMs;
    return number * 1000 - (number >= SMALLEST_UNIX_SECONDS ? nowMs : 0);
  }
  try {
    return untilDateMs(text, nowMs) ?? parseDuration(text);
  } catch {
    return undefined;
  }
}

interface Quota {
  /** NaN if the service does not say. */
  remaining: number;
  reset: string;
}

/** Pairs such as x-ratelimit-remaining and x-ratelimit-reset, and the items of a RateLimit header. */
function quotasOf(headers: Headers): Quota[] {
  const pairs = [...headers.keys()]
    .filter((name) => /rate-?limit.*-(?:remaining|reset)/.test(name))
    .map((name) => ({
      remaining: Number.parseFloat(headers.get(name.replace(/-reset(?:-after)?/, "-remaining")) ?? ""),
      reset: headers.get(name.replace("-remaining", "-reset")) ?? "",
    }));
  // Drafts of the standard spell it `limit=100, remaining=0, reset=30` and `"hour";r=0;t=30, "day";r=9;t=600`.
  const items = (headers.get("ratelimit")?.split(/,(?!\s*\w+=)/) ?? []).map((item) => ({
    remaining: Number(/\b(?:r|remaining)=(\d+)/.exec(item)?.[1]),
    reset: /\b(?:t|reset)=(\d+)/.exec(item)?.[1] ?? "",
  }));
  return [...pairs, ...items];
}

/** Only for these does the body matter. */
export const mayHideSlowDown = (status: number): boolean => status === 400 || status === 403;

export function isSlowDown({ status, headers, body }: HttpError, nowMs: number): boolean {
  if (SLOW_DOWN_STATUSES.has(status)) return true;
  if (PASSING_STATUSES.has(status) && retryAfterMs(headers, nowMs) !== undefined) return true;
  // With any other status, this was merely the last request that the quota allowed.
  if (status === 403 && quotasOf(headers).some(({ remaining }) => remaining <= 0)) return true;
  if (!mayHideSlowDown(status)) return false;
  const saysSo = [CODE_IN_BODY, WORDS_IN_BODY, GITHUB_SECONDARY_LIMIT].some((pattern) => pattern.test(body));
  return saysSo || CODE_IN_HEADER.test(headers.get("x-amzn-errortype") ?? "");
}

/** How long the service asks to be left alone, which is negative for a time that has passed. */
export function askedWaitMs({ headers, body }: HttpError, nowMs: number, defaultMs?: number): number | undefined {
  const statedMs = retryAfterMs(headers, nowMs);
  if (statedMs !== undefined) return statedMs;
  // The reset of a quota that is not used up says nothing about this refusal.
  const resetsMs = quotasOf(headers).flatMap(({ remaining, reset }) =>
    remaining > 0 ? [] : (untilResetMs(reset, nowMs) ?? []),
  );
  if (resetsMs.length > 0) return Math.max(...resetsMs);
  return GITHUB_SECONDARY_LIMIT.test(body) ? Math.max(defaultMs ?? 0, GITHUB_SECONDARY_WAIT_MS) : undefined;
}
