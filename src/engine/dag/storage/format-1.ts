// Reading the runs that format 1 stored. One is upgraded in memory when it is read, and stored so when it next wakes.
import { isRunFinished, isTaskFinished } from "../../../contract/states.ts";
import { guardsOf } from "../../kernel/names.ts";
import { NEVER } from "../../kernel/storage/store.ts";
import { channels } from "../model/channels.ts";
import type { RunHeader } from "../model/header.ts";
import type { Instance } from "../model/run.ts";
import type { InstanceRow } from "./instance-row.ts";
import { keys, place } from "./keys.ts";

export function upgradeHeader(header: RunHeader): void {
  header.bareEventKeys = header.eventKeys && Object.keys(header.eventKeys);
  if (isRunFinished(header.state) && header.state !== "cancelled") header.failureNumber = 0;
  if (header.note?.startsWith("The run's timeout")) header.timedOut = true;
}

export function upgradeRow(row: InstanceRow, { parent, mapIndex, shape, spec }: Instance, dagId: string): InstanceRow {
  const { wait, state } = row;
  if (row.storedItems) row.key = { itemsByPlace: true };
  if (row.outputBytes !== undefined) row.outputRow = `${parent.position}/${mapIndex}`;
  // A mapped task that was marked went on giving its items' outputs.
  if (row.note?.startsWith(`Marked ${state} by `) && row.items === undefined) row.marked = true;
  if (state === "running") row.asks = guardsOf(dagId, spec);
  if (wait && (wait.kind as string) === "worker") wait.kind = wait.channel ? "room" : "postponed";
  if (wait?.kind === "circuit") row.dueAt = Math.min(row.dueAt ?? NEVER, row.timeoutAt ?? NEVER);
  if (wait && shape.kind === "event" && row.timeoutAt !== undefined)
    row.dueAt = wait.until = wait.givesUpAt = row.timeoutAt;
  return row;
}

/** It listed a run as a whole: once under its earliest timer, and once on each channel. */
export function formerEntries(header: RunHeader, rows: InstanceRow[]): string[] {
  const timers = rows.flatMap((row) => (isTaskFinished(row.state) ? [] : [row.dueAt, row.deadlineAt, row.timeoutAt]));
  const dueAt = [header.timeoutAt, header.deadlineAt, ...timers].reduce<number>(
    (a, b = NEVER) => Math.min(a, b),
    NEVER,
  );
  const onChannels = rows.flatMap(({ skippedBy, wait }) =>
    skippedBy ? channels.skippedBy(skippedBy) : (wait?.channel ?? []),
  );
  return [
    keys.asleep(dueAt, header.seq),
    ...[...new Set(onChannels)].map((name) => keys.channel(name) + place(header.seq)),
  ];
}
