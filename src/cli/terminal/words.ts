import type { TaskInstance, TaskInstanceRef } from "../../client/index.ts";
import { formatDuration } from "../../engine/kernel/time/duration.ts";
import { clip } from "../../engine/kernel/values/text.ts";

/** "2027-01-02T15:04:05Z": still ISO 8601, so it can be pasted back into an option. */
export const shortTime = (time: string | null): string | null => time && time.replace(/\.\d+Z$/, "Z");

/** Writes a time out as the clocks of a zone show it, with its weekday. */
export function timeInZone(timeZone: string): (time: string) => string {
  const format = new Intl.DateTimeFormat("en-GB", { timeZone, dateStyle: "full", timeStyle: "medium" });
  return (time) => format.format(new Date(time));
}

export const clockTime = (time: Date): string => time.toTimeString().slice(0, 8);

export function elapsed({
  startedAt,
  endedAt,
  idleMs = 0,
}: {
  startedAt: string | null;
  endedAt: string | null;
  idleMs?: number;
}): string | null {
  if (startedAt === null || endedAt === null) return null;
  const ms = Date.parse(endedAt) - Date.parse(startedAt) - idleMs;
  return formatDuration(ms < 1000 ? ms : Math.round(ms / 1000) * 1000);
}

/** For a cell of a table. `--json` has the whole. */
export const shortJson = (value: unknown): string => clip(JSON.stringify(value), 60);

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** "3 success, 1 failed" */
export const tally = (counts: Partial<Record<string, number>>): string =>
  Object.entries(counts)
    .filter(([, count]) => count)
    .map(([state, count]) => `${count} ${state}`)
    .join(", ");

export const instanceName = ({ taskId, mapIndex }: TaskInstanceRef): string =>
  mapIndex < 0 ? taskId : `${taskId}[${mapIndex}]`;

export const errorText = (error: TaskInstance["error"]): string | null => error && `${error.name}: ${error.message}`;

/** Why a task is in its state, in one line. */
export function explain(instance: TaskInstance): string {
  if (instance.itemCounts) return tally(instance.itemCounts);
  if (instance.state === "failed") {
    return [errorText(instance.error), instance.retryReason, instance.note].filter(Boolean).join("; ");
  }
  if (instance.state === "running") return "";
  return instance.waitingOn?.reason ?? instance.note ?? "";
}
