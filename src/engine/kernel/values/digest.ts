import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js";

/** 128 bits of SHA-256. Web Crypto's is asynchronous, which a commit cannot wait for. */
export const digest = (text: string): string => bytesToHex(sha256(utf8ToBytes(text)).subarray(0, 16));

function sortFields(_key: string, value: unknown): unknown {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}

/** One spelling for equal values, whatever the order of their fields. `json` comes from `JSON.stringify`. */
export const canonicalJson = (json: string): string =>
  json.includes("{") ? JSON.stringify(JSON.parse(json), sortFields) : json;

/** Stored keys were made with this, so it must never change. */
export const digestJson = (json: string): string => digest(canonicalJson(json));

export const isSameJson = (a: string, b: string): boolean => a === b || canonicalJson(a) === canonicalJson(b);
