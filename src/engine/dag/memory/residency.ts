import type { RunState } from "../../../contract/states.ts";
import { STORAGE_VERSION, type ObjectState } from "../../kernel/storage/object-state.ts";
import { NEVER } from "../../kernel/storage/store.ts";
import type { Graph } from "../model/graph.ts";
import type { RunHeader } from "../model/header.ts";
import { Instance, Run, type InstancePage, type Items } from "../model/run.ts";
import type { Status } from "../model/status.ts";
import { addToTally, emptyTally } from "../model/tally.ts";
import { asleepEntry, awayEntries, countAway } from "./away.ts";
import { ChannelLists } from "./channel-lists.ts";
import { pageInKey, place, prefixes } from "../storage/keys.ts";
import { Load, type WorkCounter } from "./load.ts";
import type { RunRows } from "../storage/run-rows.ts";
import { Timers } from "./timers.ts";
import { Unsent } from "./unsent.ts";

/**
 * Which runs, and which pages of their items, are in memory. Whatever is about to change is woken into it. What leaves
 * is listed by its next timer and by its queued instances, so that nothing needs to be in memory to be found again.
 */
export class Residency {
  readonly load: Load;
  readonly unsent: Unsent;
  readonly channels: ChannelLists;
  readonly timers: Timers;
  readonly #state: ObjectState;
  readonly #rows: RunRows;
  readonly #work: WorkCounter;
  readonly #stored: { runningAsleep: number };
  readonly #resident = new Map<string, Run>();
  #toUpgrade: Run[] = [];

  /** Loads what was in memory. It writes nothing. */
  constructor(state: ObjectState, rows: RunRows, work: WorkCounter) {
    this.#state = state;
    this.#rows = rows;
    this.#work = work;
    this.#stored = state.meta.part({ runningAsleep: 0 });
    this.load = new Load(work);
    this.unsent = new Unsent(state);
    this.timers = new Timers(state);
    this.channels = new ChannelLists(state);
    for (const [key, runId] of state.store.list({ prefix: prefixes.resident, limit: NEVER })) {
      const run = this.get(runId);
      const page = run.isResident ? run.page(pageInKey(key)) : undefined;
      if (page) this.#restoreItems(page);
      else this.#hold(run);
      if (run.header.format === undefined) this.#toUpgrade.push(run);
    }
    for (const run of this.#resident.values()) this.resend(run);
  }

  get runningCount(): number {
    return this.#stored.runningAsleep + this.load.running;
  }

  resident(): MapIterator<Run> {
    return this.#resident.values();
  }

  unsaved(): MapIterator<Run> {
    return this.#rows.unsavedRuns();
  }

  /** A run with a lease is always in memory. */
  inMemory(runId: string): Run | undefined {
    return this.#resident.get(runId);
  }

  header(runId: string): Readonly<RunHeader> | undefined {
    return this.#resident.get(runId)?.header ?? this.#rows.readHeader(runId);
  }

  find(runId: string): Run | undefined {
    return this.#resident.get(runId) ?? this.#rows.readRun(runId);
  }

  /** For an id that a stored list gave. */
  get(runId: string): Run {
    const run = this.find(runId);
    if (!run) throw new Error(`A stored list names the run "${runId}", which is not there.`);
    return run;
  }

  create(header: RunHeader, graph: Graph): Run {
    const run = new Run(header, graph, this.#rows);
    this.#state.store.put(prefixes.resident + place(header.seq), header.runId);
    this.#hold(run);
    this.editHeader(run);
    return run;
  }

  /** To be called before a run's header changes. */
  editHeader(run: Run): RunHeader {
    this.#rows.markUnsaved(this.wake(run), 0);
    this.unsent.add(run);
    return run.header;
  }

  /** To be called before an instance changes in a way that history need not hear of, such as a renewed lease. */
  edit(instance: Instance): Instance {
    this.wakePage(instance.page);
    this.#rows.markUnsaved(instance.run, instance.page.number);
    return instance;
  }

  setState(run: Run, state: RunState): void {
    const header = this.editHeader(run);
    this.load.recount(run, () => (header.state = state));
  }

  setStatus(instance: Instance, status: Status): void {
    const { run, page, status: before } = this.edit(instance);
    const tally = instance.isItem && instance.isPresent ? instance.parent.items?.all : undefined;
    if (tally) addToTally(tally, before, -1);
    if (tally) addToTally(tally, status, 1);
    this.load.countInstance(instance, -1);
    instance.status = status;
    this.load.countInstance(instance, 1);
    this.channels.noteMove(instance, before);
    this.unsent.add(run, page);
    this.timers.watch(run, instance.nextTimer, page);
  }

  /** Has history sent all of the run that is in memory. */
  resend(run: Run): void {
    this.unsent.add(run);
    for (const page of run.pages.values()) if (page.isResident) this.unsent.add(run, page);
  }

  wake(run: Run): Run {
    if (run.isResident) return run;
    const { store, outbox } = this.#state;
    const entry = asleepEntry(run);
    if (entry !== undefined) store.delete(entry);
    if (run.header.state === "running") this.#stored.runningAsleep--;
    store.put(prefixes.resident + place(run.header.seq), run.header.runId);
    this.#hold(run);
    this.#upgrade(run);
    // The next send puts it away again, whether or not it changes.
    outbox.schedule();
    return run;
  }

  wakePage(page: InstancePage): InstancePage {
    const { run, parent } = page;
    this.wake(run);
    if (page.isResident) return page;
    if (!parent || run.pages.get(page.number) !== page)
      throw new Error("An instance was kept after its page had left.");
    const { store, outbox } = this.#state;
    for (const entry of awayEntries(page)) store.delete(entry);
    store.put(prefixes.resident + place(run.header.seq, page.number), run.header.runId);
    this.load.countAway(parent, -countAway(this.edit(parent), page, -1));
    this.#holdPage(page);
    outbox.schedule();
    return page;
  }

  isMovable(page: InstancePage): boolean {
    return page.pins === 0 && !this.unsent.isSending(page);
  }

  /** All its pages must be movable. */
  putAway(run: Run): void {
    const { header } = run;
    for (const page of run.pages.values()) if (page.parent && page.isResident) this.putAwayPage(page);
    this.#rows.saveRun(run);
    const entry = asleepEntry(run);
    if (entry !== undefined) this.#state.store.put(entry, header.runId);
    this.timers.watchAway(run.nextTimer());
    if (header.state === "running") this.#stored.runningAsleep++;
    this.unsent.list(run);
    this.#release(run);
  }

  putAwayPage(page: InstancePage): void {
    const { run, parent } = page;
    if (!parent) return;
    this.#rows.savePage(page);
    for (const entry of awayEntries(page)) this.#state.store.put(entry, run.header.runId);
    this.timers.watchAway(page.nextTimer());
    this.unsent.list(run, page);
    this.load.countAway(parent, countAway(this.edit(parent), page, 1));
    this.#releasePage(page);
  }

  /** For a walk over a large run, once it is done with a task and holds none of its items. */
  doneWithItems(parent: Instance): void {
    if (parent.storedItems === 0) return;
    this.#rows.dropCopies(parent);
    if (this.load.weight <= this.#state.sizes.memory) return;
    for (const page of parent.run.pages.values()) {
      if (page.parent === parent && page.isResident && this.isMovable(page)) this.putAwayPage(page);
    }
    this.#work.tidy(parent.run);
  }

  /** Gives a run its tasks, or others. `arrange` puts them on new pages. */
  setTasks(run: Run, graph: Graph, arrange: () => InstancePage[]): void {
    this.editHeader(run).graphId = graph.id;
    const oldPages = run.taskPages;
    for (const page of oldPages) {
      this.channels.remove(page);
      this.#releasePage(page);
    }
    this.load.recount(run, () => {
      const pages = arrange();
      run.graph = graph;
      run.tasks = pages.flatMap((page) => page.instances);
      for (const page of pages) run.pages.set(page.number, page);
    });
    for (const page of run.taskPages) {
      this.#holdPage(page);
      this.channels.add(page);
      this.#rows.markUnsaved(run, page.number);
      this.unsent.add(run, page);
    }
    for (const { number } of oldPages) if (!run.pages.has(number)) this.#rows.erase(run, number);
  }

  /** Gives a mapped task so many pending items. It keeps those that it had before a clear, with their tries. */
  setItems(parent: Instance, items: Omit<Items, "all" | "away">): void {
    const { run } = this.edit(parent);
    const { pageSize } = this.#rows;
    for (let first = 0; first < items.length; first += pageSize) {
      const page = this.wakePage(run.pageOfItem(parent, first));
      for (let at = first + page.instances.length; at < Math.min(items.length, first + pageSize); at++) {
        page.instances.push(new Instance(page, at, parent));
        this.load.addWeight(1);
      }
      this.#rows.markUnsaved(run, page.number);
      this.unsent.add(run, page);
    }
    parent.storedItems = Math.max(parent.storedItems, items.length);
    parent.items = { ...items, all: { ...emptyTally(), states: { pending: items.length } }, away: emptyTally() };
  }

  /** Its instances must have ended, or have been reset. */
  erasePage(page: InstancePage): void {
    this.channels.remove(page);
    if (page.isResident && page.parent) this.#releasePage(page);
    if (page.number !== 0) this.#rows.erase(page.run, page.number);
  }

  erase(run: Run): void {
    this.unsent.forget(run);
    if (run.isResident) this.#release(run);
    for (const entry of this.#rows.takeFormerEntries(run) ?? []) this.#state.store.delete(entry);
    this.#rows.erase(run, 0);
  }

  /** The first thing that a commit does. */
  begin(): void {
    for (const run of this.#toUpgrade.splice(0)) this.#upgrade(run);
  }

  save(): void {
    for (const run of this.#rows.unsavedRuns()) this.#rows.saveRun(run);
  }

  /** Of all runs, or only of one task's items. */
  dropCopies(parent?: Instance): void {
    this.#rows.dropCopies(parent);
  }

  #hold(run: Run): void {
    run.isResident = true;
    this.#resident.set(run.header.runId, run);
    this.#rows.forgetCopy(run);
    this.load.countRun(run, 1);
    for (const page of run.taskPages) this.#holdPage(page);
    for (const task of run.tasks) this.load.countAway(task, task.items?.away.states.queued ?? 0);
    this.timers.watch(run, run.nextTimer());
  }

  #holdPage(page: InstancePage): void {
    page.isResident = true;
    this.load.countPage(page, 1);
    this.timers.watch(page.run, page.nextTimer(), page);
  }

  /** The stored tally leaves out the pages that were in memory. */
  #restoreItems(page: InstancePage): void {
    const tally = page.parent?.items?.all;
    for (const item of page.instances) if (tally && item.isPresent) addToTally(tally, item.status, 1);
    this.#holdPage(page);
  }

  #release(run: Run): void {
    this.#work.forget(run);
    for (const task of run.tasks) this.load.countAway(task, -(task.items?.away.states.queued ?? 0));
    for (const page of run.taskPages) this.#releasePage(page);
    this.load.countRun(run, -1);
    run.isResident = false;
    this.#resident.delete(run.header.runId);
    if (this.#resident.size === 0) this.timers.forgetInMemory();
    this.#state.store.delete(prefixes.resident + place(run.header.seq));
  }

  #releasePage(page: InstancePage): void {
    const { run, number } = page;
    this.load.countPage(page, -1);
    page.isResident = false;
    run.pages.delete(number);
    this.unsent.forget(run, page);
    if (page.parent) this.#state.store.delete(prefixes.resident + place(run.header.seq, number));
  }

  #upgrade(run: Run): void {
    const former = this.#rows.takeFormerEntries(run);
    if (!former) return;
    for (const entry of former) this.#state.store.delete(entry);
    this.editHeader(run).format = STORAGE_VERSION;
    for (const page of run.pages.values()) {
      for (const instance of page.instances) this.edit(instance);
      this.channels.add(page);
    }
    this.resend(run);
  }
}
