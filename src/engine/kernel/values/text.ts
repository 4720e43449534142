import { limits } from "../../../contract/limits.ts";
import { NEVER } from "../storage/store.ts";

/** The last moment that a Date can hold. */
const LAST_DATE_MS = 8.64e15;

export const iso = (ms: number): string => new Date(Math.min(ms, LAST_DATE_MS)).toISOString();

export const isoOrNull = (ms: number | undefined): string | null => (ms === undefined || ms === NEVER ? null : iso(ms));

/** Cuts a message to the stated limit. Mask first where you can: the mask knows only the start of a secret before "…". */
export const clip = (text: string, length: number = limits.messageLength): string =>
  text.length > length ? `${text.slice(0, length - 1).toWellFormed()}…` : text;

export const plural = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;

export const gigabytes = (bytes: number): string => `${Number((bytes / 1e9).toFixed(1))} GB`;
