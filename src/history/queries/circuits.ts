import { and, count, eq, gt, gte, isNotNull, isNull, lt, lte, or, type SQL } from "drizzle-orm";
import type { CircuitRecord } from "../../contract/history.ts";
import { taskObjectName } from "../../engine/kernel/names.ts";
import type { CircuitState } from "../../contract/states.ts";
import type { Page } from "../../contract/views/common.ts";
import type { CircuitEventKind } from "../../contract/views/guards.ts";
import { openHistory } from "../database.ts";
import { circuitEvents, circuits } from "../schema.ts";
import { containsIfGiven, inList, isoTime } from "./conditions.ts";
import { keyset, type PageQuery } from "./keyset.ts";

export type StoredCircuit = Pick<CircuitRecord, "name" | "snapshot">;

export interface CircuitQuery extends PageQuery {
  /** Only the circuits of this DAG's own tasks, split ones included. Read those it shares with `circuitsNamed`. */
  dagId?: string;
  /** Any of these, as they stand at `nowMs`. */
  states?: CircuitState[];
  /** Part of the name. */
  search?: string;
  nowMs: number;
}

export interface CircuitEvent {
  at: string;
  event: CircuitEventKind;
  reason: string;
  actor: string | null;
}

const { name, snapshot, openedAtMs, resetAfterMs } = circuits;

function ofDag(dagId: string): SQL | undefined {
  const prefix = taskObjectName(dagId, "");
  // "0" is the character after the "/" that ends the prefix.
  return and(gte(name, prefix), lt(name, `${prefix.slice(0, -1)}0`));
}

function inStates(states: CircuitState[], nowMs: number): SQL | undefined {
  const conditions = {
    closed: isNull(openedAtMs),
    open: and(isNotNull(openedAtMs), or(isNull(resetAfterMs), gt(resetAfterMs, nowMs))),
    half_open: lte(resetAfterMs, nowMs),
  };
  return and(
    states.includes("closed") ? undefined : isNotNull(openedAtMs),
    or(...[...new Set(states)].map((state) => conditions[state])),
  );
}

const byName = keyset("circuits", "asc", { name });

/** By name. A circuit that has never counted a failure or been opened may have no row. */
export async function listCircuits(db: D1Database, query: CircuitQuery): Promise<Page<StoredCircuit>> {
  const history = await openHistory(db);
  const rows = await history
    .select({ name, snapshot })
    .from(circuits)
    .where(
      and(
        byName.after(query.cursor),
        containsIfGiven([name], query.search),
        query.dagId === undefined ? undefined : ofDag(query.dagId),
        query.states?.length ? inStates(query.states, query.nowMs) : undefined,
      ),
    )
    .orderBy(...byName.order)
    .limit(query.limit + 1);
  return byName.page(rows, query.limit, (row) => row);
}

export async function circuitsNamed(db: D1Database, names: string[]): Promise<StoredCircuit[]> {
  const history = await openHistory(db);
  return history.select({ name, snapshot }).from(circuits).where(inList(name, names));
}

/** Of those that are open or half open, in order. */
export async function openCircuitNames(db: D1Database): Promise<string[]> {
  const history = await openHistory(db);
  const rows = await history.select({ name }).from(circuits).where(isNotNull(openedAtMs)).orderBy(name);
  return rows.map((row) => row.name);
}

/** Those that are open or half open. */
export async function countOpenCircuits(db: D1Database): Promise<number> {
  const history = await openHistory(db);
  const [row] = await history.select({ open: count() }).from(circuits).where(isNotNull(openedAtMs));
  return row?.open ?? 0;
}

const newestEvent = keyset("circuit events", "desc", { seq: circuitEvents.seq });

/** Newest first. */
export async function listCircuitEvents(
  db: D1Database,
  query: PageQuery & { name: string },
): Promise<Page<CircuitEvent>> {
  const history = await openHistory(db);
  const rows = await history
    .select()
    .from(circuitEvents)
    .where(and(eq(circuitEvents.name, query.name), newestEvent.after(query.cursor)))
    .orderBy(...newestEvent.order)
    .limit(query.limit + 1);
  return newestEvent.page(rows, query.limit, ({ atMs, event, reason, actor }) => ({
    at: isoTime(atMs),
    event,
    reason,
    actor,
  }));
}
