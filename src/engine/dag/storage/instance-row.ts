// An instance as it is stored: one flat object, which leaves out all that is at its default.
import { isTaskFinished, type TaskState } from "../../../contract/states.ts";
import { NEVER } from "../../kernel/storage/store.ts";
import { queuedStatus, type Instance, type Items } from "../model/run.ts";
import { MAPPING, PENDING, type Ended, type Leased, type Status } from "../model/status.ts";
import { emptyTally } from "../model/tally.ts";
import type { Tries } from "../model/tries.ts";
import type { Wait } from "../waits/table.ts";

type Optional<Fields> = { [Name in keyof Fields]?: Fields[Name] | undefined };

export interface InstanceRow
  extends
    Optional<
      Omit<Tries, "count" | "beforeClear" | "isOpen" | "number" | "retriesUsed" | "open" | "close" | "noteReached">
    >,
    Optional<Omit<Leased, "phase" | "expiresAt">>,
    Optional<Omit<Ended, "phase" | "state" | "output">> {
  state: TaskState;
  tries?: number;
  triesBeforeClear?: number;
  tryOpen?: boolean;
  /** When its lease or its wait ends. */
  dueAt?: number;
  wait?: Omit<Wait, "dueAt">;
  output?: string;
  outputRow?: string;
  outputBytes?: number;
  readyAt?: number;
  deadlineAt?: number;
  timeoutAt?: number;
  circuit?: string;
  pool?: string;
  urlsFor?: string[];
  clears?: number;
  key?: Instance["key"];
  steps?: Instance["steps"];
  items?: number;
  storedItems?: number;
  firstPage?: number;
  mappedFrom?: number;
  map?: Omit<Items, "length" | "mappedFrom" | "all">;
}

const unlessNever = (time: number | undefined): number | undefined => (time === NEVER ? undefined : time);

function copy<Fields, Name extends keyof Fields>(to: Fields, from: Pick<Fields, Name>, name: Name): void {
  to[name] = from[name];
}

function addStatus(row: InstanceRow, status: Status): void {
  if (status.phase === "leased") {
    row.token = status.token;
    row.claimedAt = status.claimedAt;
    row.dueAt = status.expiresAt;
    row.asks = status.asks;
    row.woken = status.woken;
  } else if (status.phase === "waiting") {
    const { dueAt, ...wait } = status.wait;
    row.wait = wait;
    row.dueAt = unlessNever(dueAt);
  } else if (status.phase === "ended") {
    const { output } = status;
    if (typeof output === "object") Object.assign(row, { outputRow: output.row, outputBytes: output.bytes });
    else row.output = output;
    for (const name in status) if (name !== "phase" && name !== "output") copy(row, status, name as "note");
  }
}

function addTries(row: InstanceRow, tries: Tries): void {
  if (tries.count > 0) row.tries = tries.count;
  if (tries.beforeClear > 0) row.triesBeforeClear = tries.beforeClear;
  if (tries.isOpen) row.tryOpen = true;
  if (tries.whenHeld) row.whenHeld = true;
  for (const name of optionalFields) if (tries[name] !== undefined) copy(row, tries, name);
  for (const name of counters) if (tries[name] > 0) row[name] = tries[name];
}

const optionalFields = [
  "startedAt",
  "endedAt",
  "ranOn",
  "error",
  "retryReason",
  "firstRescheduleAt",
  "firstParkedAt",
  "postponedSince",
  "wasCrowded",
] as const;
const counters = [
  "reschedules",
  "pokes",
  "parks",
  "loggedBytes",
  "redeliveries",
  "losses",
  "stepsReached",
  "forgiven",
] as const;

export function toRow(instance: Instance): InstanceRow {
  const { times, guards, items } = instance;
  const row: InstanceRow = { state: instance.state };
  addTries(row, instance.tries);
  if (times) {
    row.readyAt = times.readyAt;
    if (times.deadlineAt !== NEVER) row.deadlineAt = times.deadlineAt;
    if (times.timeoutAt !== NEVER) row.timeoutAt = times.timeoutAt;
  }
  if (guards) Object.assign(row, guards);
  addStatus(row, instance.status);
  if (instance.urlsFor) row.urlsFor = instance.urlsFor;
  if (instance.clears > 0) row.clears = instance.clears;
  if (instance.steps) row.steps = instance.steps;
  if (instance.key) row.key = instance.key;
  if (instance.storedItems > 0)
    Object.assign(row, { storedItems: instance.storedItems, firstPage: instance.firstPage });
  if (items) {
    const { length, mappedFrom, all: _all, ...map } = items;
    Object.assign(row, { items: length, mappedFrom, map });
  }
  return row;
}

function readStatus(instance: Instance, row: InstanceRow): Status {
  const { state, wait, dueAt = NEVER } = row;
  if (isTaskFinished(state)) {
    const { note, sentBy, ruledOut, outage, skippedBy, degraded, marked, outdated, outputRow, outputBytes = 0 } = row;
    const output = outputRow === undefined ? row.output : { row: outputRow, bytes: outputBytes };
    return { phase: "ended", state, output, note, sentBy, ruledOut, outage, skippedBy, degraded, marked, outdated };
  }
  if (wait) return { phase: "waiting", wait: { ...wait, dueAt } };
  if (state !== "running") return state === "queued" ? queuedStatus(instance) : PENDING;
  if (row.items !== undefined) return MAPPING;
  const { token = 0, claimedAt = 0, asks, woken } = row;
  return { phase: "leased", token, claimedAt, expiresAt: dueAt, asks, woken };
}

export function fillFromRow(instance: Instance, row: InstanceRow): Instance {
  const { tries } = instance;
  tries.count = row.tries ?? 0;
  tries.beforeClear = row.triesBeforeClear ?? 0;
  tries.isOpen = row.tryOpen ?? false;
  tries.whenHeld = row.whenHeld ?? false;
  for (const name of optionalFields) if (row[name] !== undefined) Object.assign(tries, { [name]: row[name] });
  for (const name of counters) tries[name] = row[name] ?? 0;

  const { readyAt, deadlineAt = NEVER, timeoutAt = NEVER, token, circuit, pool } = row;
  if (readyAt !== undefined) instance.times = { readyAt, deadlineAt, timeoutAt };
  // A lease's own token says nothing of an earlier one.
  if (token !== undefined && (row.state !== "running" || circuit || pool)) instance.guards = { token, circuit, pool };
  instance.urlsFor = row.urlsFor;
  instance.clears = row.clears ?? 0;
  instance.key = row.key;
  instance.steps = row.steps;
  instance.storedItems = row.storedItems ?? 0;
  instance.firstPage = row.firstPage ?? instance.firstPage;
  if (row.items !== undefined) {
    const map = row.map ?? { away: emptyTally() };
    instance.items = { ...map, length: row.items, mappedFrom: row.mappedFrom ?? 0, all: structuredClone(map.away) };
  }
  instance.status = readStatus(instance, row);
  return instance;
}
