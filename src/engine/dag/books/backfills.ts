import type { BackfillView, Reprocess } from "../../../contract/views/dag.ts";
import type { ObjectState } from "../../kernel/storage/object-state.ts";
import { listJson, putJson, readJson, sortable } from "../../kernel/storage/store.ts";
import type { RunHeader } from "../model/header.ts";
import { prefixes } from "../storage/keys.ts";

/** A cursor over a range of ticks. Only the rules in backfills/ move it. */
export interface Backfill {
  id: string;
  state: BackfillView["state"];
  from: number;
  to: number;
  /** The next tick to deal with. */
  next?: number;
  /** The time up to which all is dealt with. */
  doneTo?: number;
  maxActiveRuns: number;
  fresh?: boolean;
  reprocess: Reprocess;
  createdAt: number;
  createdBy: string;
  requestId?: string;
  endedAt?: number;
  total: number;
  skipped: number;
  succeeded: number;
  failed: number;
  activeRunIds: string[];
}

const keyOf = (id: string): string => prefixes.backfills + sortable(Number(id));

/** Each backfill has a row. While it is unfinished, its progress is in `meta`. */
export class Backfills {
  readonly #state: ObjectState;
  readonly #stored: { backfills: Backfill[] };

  constructor(state: ObjectState) {
    this.#state = state;
    this.#stored = state.meta.part<{ backfills: Backfill[] }>({ backfills: [] });
  }

  get unfinished(): readonly Backfill[] {
    return this.#stored.backfills;
  }

  find(id: string): Backfill | undefined {
    const found = this.unfinished.find((each) => each.id === id) ?? readJson<Backfill>(this.#state.store, keyOf(id));
    return found?.id === id ? found : undefined;
  }

  /** Newest first. */
  idsBefore(id: string | undefined, limit: number): string[] {
    const range = { prefix: prefixes.backfills, end: id && keyOf(id), reverse: true, limit };
    return listJson<Backfill>(this.#state.store, range).map(([, backfill]) => backfill.id);
  }

  add(backfill: Backfill): void {
    Object.assign(backfill, { id: String(this.#state.nextId()), state: "running" });
    this.#stored.backfills.push(backfill);
    putJson(this.#state.store, keyOf(backfill.id), backfill);
  }

  end(backfill: Backfill, state: "finished" | "cancelled"): void {
    Object.assign(backfill, { state, endedAt: this.#state.now });
    this.#stored.backfills = this.unfinished.filter((other) => other !== backfill);
    putJson(this.#state.store, keyOf(backfill.id), backfill);
  }

  /** The backfill that has this run under way. */
  ownerOf({ backfillId, runId }: RunHeader): Backfill | undefined {
    return this.unfinished.find(({ id, activeRunIds }) => id === backfillId && activeRunIds.includes(runId));
  }

  countEnded(header: RunHeader): void {
    const backfill = this.ownerOf(header);
    if (!backfill) return;
    backfill.activeRunIds.splice(backfill.activeRunIds.indexOf(header.runId), 1);
    backfill[header.state === "success" ? "succeeded" : "failed"]++;
  }
}
