import type { Instance, InstancePage, Run } from "../model/run.ts";

/** Those who count the instances that are queued or leased: the lanes, and the slots of `concurrency`. */
export interface WorkCounter {
  count(instance: Instance, sign: 1 | -1): void;
  /** Queued items of this task have left memory with their page, or come back. */
  countAway(parent: Instance, change: number): void;
  /** The run is leaving memory, whether or not it has queued instances. */
  forget(run: Run): void;
  /** Some of its pages have left, and nothing is to hold on to their instances. */
  tidy(run: Run): void;
}

/** The sums over all that is in memory. Weights are in instances. */
export class Load {
  readonly #work: WorkCounter;
  #weight = 0;
  #taken = 0;
  #running = 0;
  #busyLive = 0;
  #busyBackfills = 0;

  constructor(work: WorkCounter) {
    this.#work = work;
  }

  get weight(): number {
    return this.#weight;
  }

  /** All that has ever been taken into memory, by which a step measures its own size. */
  get taken(): number {
    return this.#taken;
  }

  get running(): number {
    return this.#running;
  }

  /** Of the runs that have work to hand out or under way. A live run does not wait for a backfill's. */
  busyWeight(forBackfill: boolean): number {
    return this.#busyLive + (forBackfill ? this.#busyBackfills : 0);
  }

  /** Counts the run itself, without its instances. It is taken out before its state or its tasks change. */
  countRun(run: Run, sign: 1 | -1): void {
    this.addWeight(sign * run.weight);
    if (run.header.state === "running") this.#running += sign;
    if (run.busy > 0) this.#countBusyRun(run, sign);
  }

  addWeight(weight: number): void {
    this.#weight += weight;
    this.#taken += weight > 0 ? weight : 0;
  }

  /** For a change to a run that stays in memory. */
  recount(run: Run, change: () => void): void {
    const [taken, weight] = [this.#taken, run.weight];
    this.countRun(run, -1);
    change();
    this.countRun(run, 1);
    this.#taken = taken + Math.max(0, run.weight - weight);
  }

  countPage(page: InstancePage, sign: 1 | -1): void {
    if (page.parent) this.addWeight(sign * page.instances.length);
    for (const instance of page.instances) this.countInstance(instance, sign);
  }

  countInstance(instance: Instance, sign: 1 | -1): void {
    const { status, run, page } = instance;
    if (!instance.isItem && status.phase !== "ended") run.unfinishedTasks += sign;
    if (status.phase !== "queued" && status.phase !== "leased") return;
    page.busy += sign;
    if (status.phase === "leased" || status.staysInMemory) page.pins += sign;
    this.#addBusy(run, sign);
    this.#work.count(instance, sign);
  }

  countAway(parent: Instance, change: number): void {
    if (change === 0) return;
    this.#addBusy(parent.run, change);
    this.#work.countAway(parent, change);
  }

  #addBusy(run: Run, change: number): void {
    if (run.busy === 0) this.#countBusyRun(run, 1);
    run.busy += change;
    if (run.busy === 0) this.#countBusyRun(run, -1);
  }

  #countBusyRun(run: Run, sign: 1 | -1): void {
    if (run.isBackfill) this.#busyBackfills += sign * run.weight;
    else this.#busyLive += sign * run.weight;
  }
}
