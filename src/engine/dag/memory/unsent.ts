import type { ObjectState } from "../../kernel/storage/object-state.ts";
import type { InstancePage, Run } from "../model/run.ts";
import { pageInKey, place, prefixes } from "../storage/keys.ts";

export interface ListedPage {
  key: string;
  runId: string;
  page: number;
}

/** What history lacks of the runs: in memory as marks, and for what has left memory as a stored list. */
export class Unsent {
  readonly #state: ObjectState;
  /** A run is here if its own record is due, with those of its pages that are. */
  readonly #due = new Map<Run, Set<InstancePage>>();
  /** It stays in memory until the write has ended. Otherwise it would be listed, and sent, over and over. */
  readonly #sending = new Set<Run | InstancePage>();
  readonly #sendingListed = new Set<string>();
  #mayHaveListed: boolean;

  constructor(state: ObjectState) {
    this.#state = state;
    this.#mayHaveListed = state.store.list({ prefix: prefixes.unsent, limit: 1 }).length > 0;
    if (this.#mayHaveListed) state.outbox.schedule();
  }

  get isBehind(): boolean {
    return this.#due.size > 0 || this.#mayHaveListed;
  }

  get due(): ReadonlyMap<Run, ReadonlySet<InstancePage>> {
    return this.#due;
  }

  add(run: Run, page?: InstancePage): void {
    let pages = this.#due.get(run);
    if (!pages) this.#due.set(run, (pages = new Set()));
    if (page) pages.add(page);
    this.#state.outbox.schedule();
  }

  has(run: Run, page?: InstancePage): boolean {
    return page ? (this.#due.get(run)?.has(page) ?? false) : this.#due.has(run);
  }

  isSending(part: Run | InstancePage): boolean {
    return this.#sending.has(part);
  }

  /** Returns what to call with the write's outcome. */
  send(run: Run, pages: InstancePage[]): (written: boolean) => void {
    for (const page of pages) this.#due.get(run)?.delete(page);
    if (this.#due.get(run)?.size === 0) this.#due.delete(run);
    for (const part of [run, ...pages]) this.#sending.add(part);
    return (written) => {
      for (const part of [run, ...pages]) this.#sending.delete(part);
      if (written || !run.isResident) return;
      this.add(run);
      for (const page of pages) if (page.isResident) this.add(run, page);
    };
  }

  /** For a run or a page that no longer exists. */
  forget(run: Run, page?: InstancePage): void {
    if (page) this.#due.get(run)?.delete(page);
    else this.#due.delete(run);
  }

  /** For a run or a page that leaves memory. */
  list(run: Run, page?: InstancePage): void {
    if (!this.has(run, page)) return;
    this.forget(run, page);
    const key = prefixes.unsent + place(run.header.seq, page?.number);
    this.#state.store.put(key, run.header.runId);
    // What is being sent under this entry is out of date.
    this.#sendingListed.delete(key);
    this.#mayHaveListed = true;
  }

  /** The oldest entries of the list. Page 0 stands for a run and all the pages of its tasks. */
  listed(): ListedPage[] {
    const { store, sizes } = this.#state;
    const entries = this.#mayHaveListed ? store.list({ prefix: prefixes.unsent, limit: sizes.rowsPerScan }) : [];
    this.#mayHaveListed = entries.length > 0;
    return entries.map(([key, runId]) => ({ key, runId, page: pageInKey(key) }));
  }

  /** Returns what to call with the write's outcome. */
  sendListed({ key }: ListedPage): (written: boolean) => void {
    this.#sendingListed.add(key);
    return (written) => {
      if (this.#sendingListed.delete(key) && written) this.#state.store.delete(key);
    };
  }
}
