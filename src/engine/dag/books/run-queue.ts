import type { ObjectState } from "../../kernel/storage/object-state.ts";
import { firstTime, NEVER, putJson, readJson, sortable } from "../../kernel/storage/store.ts";
import { listsOf, rankOf, Turns, type Member } from "../../kernel/turns.ts";
import type { RunHeader } from "../model/header.ts";
import { keys, prefixes, sortableDate } from "../storage/keys.ts";

/** A member's rank ends where its number or its date begins. */
const RANK = /^\d\/(?:[-z]\d+:)?/;

export interface QueueEntry {
  runId: string;
  isBackfill: boolean;
}

/** The trigger that is waiting out its key's `debounce`, and since when triggers have kept it from running. */
export interface Debounced {
  runId: string;
  since: number;
}

interface Filing {
  /** The cap and the order under which the runs were put in line. Missing for the usual ones. */
  queuedUnder: string | undefined;
  /** After a deploy has changed those: the row after which the runs have yet to be looked at. */
  refileAfter: string | undefined;
  /** Moving one run can move another of its key to a row that has been passed. */
  refileAgain: true | undefined;
}

function memberOf({ queueEntry = "", key }: RunHeader): Member {
  const name = queueEntry.slice(prefixes.queued.length);
  const rank = RANK.exec(name)?.[0] ?? "";
  return { key, rank, order: name.slice(rank.length) };
}

/** It waits for a time, and is in no line yet. */
export const isHeld = ({ queueEntry }: RunHeader): boolean => queueEntry?.startsWith(prefixes.later) ?? false;

export const releaseAt = ({ queueEntry = "" }: RunHeader): number => Number(queueEntry.split("/")[1]);

/** The runs that wait to start, and for each key its runs that have started. A run's header holds its places. */
export class RunQueue {
  readonly #state: ObjectState;
  readonly #keyCap: number;
  readonly #isByDate: boolean;
  readonly #turns: Turns;
  readonly #filing: Filing;
  /** Null if nothing may start, and undefined if that is not known. */
  #first: QueueEntry | null | undefined;
  #dueAt: number;
  #mayHaveFormerKeys = true;
  #isWorthALook = true;

  /** By date, keys take no turns. */
  constructor(state: ObjectState, keyCap: number, isByDate: boolean) {
    this.#state = state;
    this.#keyCap = keyCap;
    this.#isByDate = isByDate;
    this.#filing = state.meta.part<Filing>({ queuedUnder: undefined, refileAfter: undefined, refileAgain: undefined });
    const serial = isByDate ? undefined : (): number => state.nextId();
    this.#turns = new Turns(state.store, prefixes.queued, { serial, isOpen: (key) => this.hasSlot(key) });
    this.#dueAt = firstTime(state.store, prefixes.later);
  }

  /** When the first run that is held is due. */
  get dueAt(): number {
    return this.#dueAt;
  }

  first(): QueueEntry | undefined {
    if (this.#first === undefined) {
      const turn = this.#turns.first();
      this.#first = turn ? { runId: turn.value, isBackfill: turn.name.startsWith("1") } : null;
    }
    return this.#first ?? undefined;
  }

  /** Live runs go before a backfill's. By date, all go by their logical date. */
  add(header: RunHeader, line: "live" | "backfill" | "date", place = this.#state.nextId()): void {
    const name =
      line === "date"
        ? `0/${sortableDate(header.logicalDate)}/${sortable(header.seq)}`
        : `${line === "live" ? 0 : 1}/${rankOf(header.priority)}${sortable(place)}`;
    header.queueEntry = prefixes.queued + name;
    this.#turns.add(memberOf(header), header.runId);
    this.#changed();
  }

  hold(header: RunHeader, until: number): void {
    header.queueEntry = `${prefixes.later}${sortable(until)}/${sortable(header.seq)}`;
    this.#state.store.put(header.queueEntry, header.runId);
    this.#dueAt = Math.min(this.#dueAt, until);
  }

  /** The id of the first run that was held until now. */
  firstDue(): string | undefined {
    const { store, now } = this.#state;
    if (this.#dueAt > now) return undefined;
    this.#dueAt = firstTime(store, prefixes.later);
    return this.#dueAt > now ? undefined : store.list({ prefix: prefixes.later, limit: 1 })[0]?.[1];
  }

  remove(header: RunHeader): void {
    if (header.queueEntry === undefined) return;
    if (isHeld(header)) this.#state.store.delete(header.queueEntry);
    else this.#turns.remove(memberOf(header));
    if (header.isDebounced) this.#state.store.delete(keys.debounced(header.key ?? ""));
    header.queueEntry = header.isDebounced = undefined;
    this.#changed();
  }

  debounced(key: string): Debounced | undefined {
    return this.#dueAt === NEVER ? undefined : readJson(this.#state.store, keys.debounced(key));
  }

  debounce(header: RunHeader, since: number, until: number): void {
    header.isDebounced = true;
    putJson(this.#state.store, keys.debounced(header.key ?? ""), { runId: header.runId, since } satisfies Debounced);
    this.hold(header, until);
  }

  hasSlot(key: string): boolean {
    return this.#keyCap === NEVER || this.runningWith(key, this.#keyCap).length < this.#keyCap;
  }

  runningWith(key: string, limit: number): string[] {
    return this.#state.store.list({ prefix: keys.running(key), limit }).map(([, runId]) => runId);
  }

  waitingWith(key: string, limit: number): string[] {
    return this.#turns.ofKey(key, limit);
  }

  /** Counts a run against its key's cap. */
  occupy(header: RunHeader): void {
    if (header.key === undefined || header.keyEntry !== undefined) return;
    header.keyEntry = keys.running(header.key) + sortable(header.seq);
    this.#state.store.put(header.keyEntry, header.runId);
  }

  vacate(header: RunHeader): void {
    if (header.key === undefined || header.keyEntry === undefined) return;
    this.#state.store.delete(header.keyEntry);
    header.keyEntry = undefined;
    this.reseat(header.key);
  }

  reseat(key: string): void {
    this.#turns.reseat(key);
    this.#changed();
  }

  /** Gives the id of each run in line, after a deploy that has changed the cap of a key or `dependsOnPast`. */
  nextToRefile(): string | undefined {
    const filing = this.#filing;
    const queuedUnder = this.#keyCap === 1 && !this.#isByDate ? undefined : `${this.#keyCap}/${+this.#isByDate}`;
    if (filing.queuedUnder !== queuedUnder) Object.assign(filing, { queuedUnder, refileAfter: "" });
    const startAfter = filing.refileAfter;
    if (startAfter === undefined) return undefined;
    for (const prefix of listsOf(prefixes.queued)) {
      if (startAfter > prefix && !startAfter.startsWith(prefix)) continue;
      const [row] = this.#state.store.list({
        prefix,
        startAfter: startAfter > prefix ? startAfter : undefined,
        limit: 1,
      });
      if (!row) continue;
      filing.refileAfter = row[0];
      return row[1];
    }
    Object.assign(filing, { refileAfter: filing.refileAgain && "", refileAgain: undefined });
    return this.nextToRefile();
  }

  /** Seats the run's key if it has a slot now. Returns whether the run stands in the wrong kind of order. */
  refile({ key, queueEntry = "" }: RunHeader): boolean {
    if (key !== undefined) this.reseat(key);
    const isMisplaced = /\d{16}\/\d{16}$/.test(queueEntry) !== this.#isByDate;
    if (isMisplaced) this.#filing.refileAgain = true;
    return isMisplaced;
  }

  /** Format 1 kept all the unfinished runs of a key in one list. This is the first that is still there. */
  firstInFormerList(): string | undefined {
    const runId = this.#mayHaveFormerKeys
      ? this.#state.store.list({ prefix: prefixes.formerKeys, limit: 1 })[0]?.[1]
      : undefined;
    this.#mayHaveFormerKeys = runId !== undefined;
    return runId;
  }

  /** A running run has come to wait only for an earlier one, which may be in the queue. */
  noteStuckRun(): void {
    this.#isWorthALook = true;
  }

  /** Whether, since the last time, a running run may have come to be in the way of the first. */
  takeLook(): boolean {
    const isWorthIt = this.#isWorthALook;
    this.#isWorthALook = false;
    return isWorthIt;
  }

  #changed(): void {
    this.#first = undefined;
    this.#isWorthALook = true;
  }
}
