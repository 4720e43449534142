import TinyQueue from "tinyqueue";
import type { Instance, Run } from "../model/run.ts";

/** The queued instances of one run that have the same claim to go first. */
interface Line {
  readonly run: Run;
  readonly priority: number;
  readonly hasBegun: boolean;
  /** Work that has a time to keep: a poke, a retry, the holder of a slot, a tick. It loses this after a turn. */
  isPunctual: boolean;
  place: number;
  served: number;
  /** One that is no longer queued is not searched for, but dropped when it comes to the top. */
  instances: TinyQueue<Instance>;
}

const lineOrder = (a: Line, b: Line): number =>
  +a.run.isBackfill - +b.run.isBackfill ||
  b.priority - a.priority ||
  +b.isPunctual - +a.isPunctual ||
  a.place - b.place ||
  +b.hasBegun - +a.hasBegun;

/** A mapped task stands for its queued items that are out of memory, and so comes after those that are in. */
const orderInRun = (a: Instance, b: Instance): number =>
  a.parent.position - b.parent.position || +b.isItem - +a.isItem || a.mapIndex - b.mapIndex;

const hasQueuedAway = ({ items }: Instance): boolean => (items?.away.states.queued ?? 0) > 0;

function isIn(line: Line, instance: Instance): boolean {
  const { status, page } = instance;
  if (!page.isResident) return false;
  return status.phase === "queued" ? !status.runsAlone && status.hasBegun === line.hasBegun : hasQueuedAway(instance);
}

/** The instances that are ready for one queue, in the order in which they start. None of it is stored. */
export class Lane {
  readonly #turn: number;
  readonly #runs = new Map<Run, { count: number; lines: Line[] }>();
  #order = new TinyQueue<Line>([], lineOrder);
  readonly #alone = new Set<Instance>();
  #count = 0;
  #lastPlace = 0;

  constructor(turn: number) {
    this.#turn = turn;
  }

  get count(): number {
    return this.#count;
  }

  get aloneCount(): number {
    return this.#alone.size;
  }

  has(run: Run): boolean {
    return this.#runs.has(run);
  }

  /** `count` is above 1 for a mapped task whose items are away. */
  add(instance: Instance, count: number): void {
    const { run, status, spec } = instance;
    let own = this.#runs.get(run);
    if (!own) this.#runs.set(run, (own = { count: 0, lines: [] }));
    own.count += count;
    this.#count += count;
    if (status.phase === "queued" && status.runsAlone) return void this.#alone.add(instance);

    const [priority, hasBegun] = [spec?.priority ?? 0, status.phase === "queued" && status.hasBegun];
    let line = own.lines.find((each) => each.priority === priority && each.hasBegun === hasBegun);
    if (!line) {
      const instances = new TinyQueue<Instance>([], orderInRun);
      line = {
        run,
        priority,
        hasBegun,
        isPunctual: hasBegun || run.isOnTime,
        place: run.header.seq,
        served: 0,
        instances,
      };
      this.#lastPlace = Math.max(this.#lastPlace, line.place);
      own.lines.push(line);
      this.#order.push(line);
    }
    line.instances.push(instance);
  }

  remove(instance: Instance, count: number): void {
    const own = this.#runs.get(instance.run);
    if (!own) throw new Error(`"${instance.name}" leaves a lane that it is not in.`);
    this.#alone.delete(instance);
    this.#count -= count;
    own.count -= count;
    if (own.count > 0) return;
    this.#runs.delete(instance.run);
    for (const { instances } of own.lines) instances.data.length = instances.length = 0;
    if (this.#count === 0) this.#order = new TinyQueue<Line>([], lineOrder);
    // An emptied line holds on to its run, and under steady work of a higher rank it never comes to the top.
    else if (this.#order.length > 4 * this.#runs.size + this.#turn) this.#dropEmptyLines();
  }

  tidy(run: Run): void {
    for (const line of this.#runs.get(run)?.lines ?? []) {
      const left = new Set(line.instances.data.filter((instance) => isIn(line, instance)));
      line.instances = new TinyQueue([...left], orderInRun);
    }
  }

  /** It stays next until its state changes. */
  next(): Instance | undefined {
    for (let line = this.#order.peek(); line; line = this.#order.peek()) {
      for (let next = line.instances.peek(); next; next = line.instances.peek()) {
        if (isIn(line, next)) return next;
        line.instances.pop();
      }
      this.#unlist(line);
      this.#order.pop();
    }
    return undefined;
  }

  /** Of what `next` has just given. */
  get isNextPunctual(): boolean {
    return this.#order.peek()?.isPunctual ?? false;
  }

  nextAlone(): Instance | undefined {
    return this.#alone.values().next().value;
  }

  /** To be called before `next` is leased. After a turn its line goes behind all that are there. */
  countTurn(): void {
    const line = this.#order.peek();
    if (!line || ++line.served % this.#turn !== 0) return;
    this.#order.pop();
    line.isPunctual = false;
    line.place = ++this.#lastPlace;
    this.#order.push(line);
  }

  #dropEmptyLines(): void {
    const { kept = [], empty = [] } = Object.groupBy(this.#order.data, ({ instances }) =>
      instances.length > 0 ? "kept" : "empty",
    );
    for (const line of empty) this.#unlist(line);
    this.#order = new TinyQueue(kept, lineOrder);
  }

  #unlist(line: Line): void {
    const own = this.#runs.get(line.run);
    if (own) own.lines = own.lines.filter((other) => other !== line);
  }
}
