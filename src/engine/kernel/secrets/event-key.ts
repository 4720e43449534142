// The key in an event URL says which instance made it, so that clearing that instance is enough to end the URL.
import { digest } from "../values/digest.ts";
import { isSameSecret } from "./same-secret.ts";

export interface UrlOrigin {
  /** How many events the wait had used up. */
  round: number;
  taskId: string;
  mapIndex: number;
  clears: number;
}

export function makeEventKey(secret: string, { round, taskId, mapIndex, clears }: UrlOrigin): string {
  const origin = [round, taskId, mapIndex, clears].join("~");
  return `${origin}~${digest(`${origin}~${secret}`)}`;
}

/** Undefined for a key that was not made with this secret. */
export function readEventKey(secret: string, key: string): UrlOrigin | undefined {
  const [round, taskId = "", mapIndex, clears] = key.split("~");
  const origin = { round: Number(round), taskId, mapIndex: Number(mapIndex), clears: Number(clears) };
  return isSameSecret(makeEventKey(secret, origin), key) ? origin : undefined;
}

/** One for each step's name in each run, from the DAG's one secret. */
export const stepSecret = (secret: string, runSeq: number, step: string): string => `${secret}/${runSeq}/${step}`;
