import type { ObjectState } from "../../kernel/storage/object-state.ts";
import { putJson, readJson, type Store } from "../../kernel/storage/store.ts";
import type { RunHeader } from "../model/header.ts";
import { Instance, InstancePage, Run, type PageSource } from "../model/run.ts";
import { addToTally } from "../model/tally.ts";
import { formerEntries, upgradeHeader, upgradeRow } from "./format-1.ts";
import type { Graphs } from "./graphs.ts";
import { fillFromRow, toRow, type InstanceRow } from "./instance-row.ts";
import { keys } from "./keys.ts";

interface RunRow {
  header: RunHeader;
  page: InstanceRow[];
}

/**
 * Reads and writes runs and their pages. A run's header shares a row with its first page.
 * What is read and not taken into memory is a copy. There is one of each until the call ends, so it can be woken as it is.
 */
export class RunRows implements PageSource {
  readonly pageSize: number;
  readonly #store: Store;
  readonly #graphs: Graphs;
  readonly #dagId: string;
  /** The numbers of the pages that this commit has changed. */
  readonly #unsaved = new Map<Run, Set<number>>();
  readonly #runCopies = new Map<string, Run>();
  readonly #pageCopies = new Set<InstancePage>();
  /** For the runs that were read from format 1: the entries that it has for them in lists. */
  readonly #formerEntries = new WeakMap<Run, string[]>();

  constructor({ store, sizes }: ObjectState, graphs: Graphs, dagId: string) {
    this.pageSize = sizes.page;
    this.#store = store;
    this.#graphs = graphs;
    this.#dagId = dagId;
  }

  readHeader(runId: string): RunHeader | undefined {
    return this.#runCopies.get(runId)?.header ?? readJson<RunRow>(this.#store, keys.run(runId))?.header;
  }

  readRun(runId: string): Run | undefined {
    const known = this.#runCopies.get(runId);
    const row = known ? undefined : readJson<RunRow>(this.#store, keys.run(runId));
    if (!row) return known;
    const run = new Run(row.header, this.#graphs.byId(row.header.graphId), this);
    const oldRows = row.header.format === undefined ? [] : undefined;
    for (let number = 0; row.page.length > 0 && run.tasks.length < run.graph.tasks.length; number++) {
      const rows = number === 0 ? row.page : this.#rowsOf(run, number);
      if (rows.length === 0) throw new Error(`Page ${number} of the run "${runId}" is missing.`);
      run.tasks.push(...this.#fill(new InstancePage(run, number), number, rows, oldRows).instances);
    }
    if (oldRows) this.#upgrade(run, oldRows);
    this.#runCopies.set(runId, run);
    return run;
  }

  /** A page that is not stored yet comes empty. */
  readItems(parent: Instance, number: number, oldRows?: InstanceRow[]): InstancePage {
    const offset = number - parent.firstPage;
    const rows = offset * this.pageSize < parent.storedItems ? this.#rowsOf(parent.run, number) : [];
    const page = this.#fill(new InstancePage(parent.run, number, parent), offset, rows, oldRows);
    this.#pageCopies.add(page);
    return page;
  }

  /** Answers once for a run of format 1, which from then on counts as upgraded. */
  takeFormerEntries(run: Run): string[] | undefined {
    const entries = this.#formerEntries.get(run);
    this.#formerEntries.delete(run);
    return entries;
  }

  markUnsaved(run: Run, number: number): void {
    const pages = this.#unsaved.get(run);
    if (pages) pages.add(number);
    else this.#unsaved.set(run, new Set([number]));
  }

  unsavedRuns(): MapIterator<Run> {
    return this.#unsaved.keys();
  }

  saveRun(run: Run): void {
    for (const number of this.#unsaved.get(run) ?? []) this.#write(run, number);
    this.#unsaved.delete(run);
  }

  savePage({ run, number }: InstancePage): void {
    if (this.#unsaved.get(run)?.delete(number)) this.#write(run, number);
  }

  #write(run: Run, number: number): void {
    const { header } = run;
    const instances = run.pages.get(number)?.instances ?? [];
    const page = instances.map(toRow);
    if (number === 0) putJson(this.#store, keys.run(header.runId), { header, page });
    else putJson(this.#store, keys.page(header.seq, number), page);
  }

  /** Page 0 takes the run with it. */
  erase(run: Run, number: number): void {
    const { header } = run;
    if (number === 0) this.#unsaved.delete(run);
    else this.#unsaved.get(run)?.delete(number);
    this.#store.delete(number === 0 ? keys.run(header.runId) : keys.page(header.seq, number));
    if (number === 0) this.#runCopies.delete(header.runId);
  }

  forgetCopy(run: Run): void {
    this.#runCopies.delete(run.header.runId);
  }

  /** Of all runs, or only the pages of one task's items. */
  dropCopies(parent?: Instance): void {
    if (!parent && this.#runCopies.size > 0) this.#runCopies.clear();
    for (const page of this.#pageCopies) {
      if (parent && page.parent !== parent) continue;
      this.#pageCopies.delete(page);
      if (!page.isResident && page.run.pages.get(page.number) === page) page.run.pages.delete(page.number);
    }
  }

  #rowsOf({ header }: Run, number: number): InstanceRow[] {
    return readJson<InstanceRow[]>(this.#store, keys.page(header.seq, number)) ?? [];
  }

  #fill(page: InstancePage, offset: number, rows: InstanceRow[], oldRows: InstanceRow[] | undefined): InstancePage {
    oldRows?.push(...structuredClone(rows));
    for (const row of rows) {
      const instance = new Instance(page, offset * this.pageSize + page.instances.length, page.parent);
      page.instances.push(fillFromRow(instance, oldRows ? upgradeRow(row, instance, this.#dagId) : row));
    }
    page.run.pages.set(page.number, page);
    return page;
  }

  /** Format 1 kept no tally of a map's items, so they are all read. */
  #upgrade(run: Run, oldRows: InstanceRow[]): void {
    for (const parent of run.tasks) {
      for (let offset = 0; offset * this.pageSize < parent.storedItems; offset++) {
        const page = this.readItems(parent, parent.firstPage + offset, oldRows);
        // It cannot be read again until it has been stored in today's format.
        this.#pageCopies.delete(page);
        const { items } = parent;
        for (const { isPresent, status, ended } of page.instances) {
          if (!items || !isPresent) continue;
          for (const tally of [items.all, items.away]) addToTally(tally, status, 1);
          if (ended?.outage) items.outageNote ??= ended.note;
        }
      }
    }
    this.#formerEntries.set(run, formerEntries(run.header, oldRows));
    upgradeHeader(run.header);
  }
}
