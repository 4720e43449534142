import type { Circuit } from "bide/client";
import { plural } from "../../format/words.ts";

export const circuitName = ({ dagId, taskId, key }: Circuit): string =>
  `${dagId} / ${taskId}${key === null ? "" : ` (${key})`}`;

export const failuresInWords = ({ failureCount, maxFailures, window }: Circuit): string =>
  `${failureCount} of ${plural(maxFailures, "failure")} ${window === null ? "in a row" : `in the last ${window}`}`;

export const whileOpen = ({ whenOpen, maxWait }: Circuit): string =>
  ({ skip: "Tasks are skipped", wait: `Tasks wait, and fail after ${maxWait}`, fail: "Tasks fail" })[whenOpen];
