import TinyQueue from "tinyqueue";
import { SortedRows } from "../../kernel/storage/sorted-rows.ts";
import { sortable } from "../../kernel/storage/store.ts";
import { rankOf, Turns, type Member } from "../../kernel/turns.ts";
import type { Instance, Run } from "../model/run.ts";

/** The queued instances of one run that have the same claim to go first. */
interface Line {
  readonly id: string;
  readonly run: Run;
  readonly priority: number;
  readonly hasBegun: boolean;
  /** Work that has a time to keep: a poke, a retry, the holder of a slot, a tick. It loses this after a turn. */
  isPunctual: boolean;
  member: Member;
  served: number;
  /** One that is no longer queued is not searched for, but dropped when it comes to the top. */
  instances: TinyQueue<Instance>;
}

/** Punctual work goes before its own key's other work, and takes no turn from another key. */
function memberOf({ id, run, priority, hasBegun, isPunctual }: Omit<Line, "member">, place: number): Member {
  const { key } = run.header;
  const [rank, urgency] = [`${+run.isBackfill}${rankOf(priority)}`, +!isPunctual];
  const order = `${sortable(place)}${+!hasBegun}/${id}`;
  return key === undefined ? { key, rank: rank + urgency, order } : { key, rank, order: urgency + order };
}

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
  readonly #lines = new Map<string, Line>();
  readonly #turns = new Turns(new SortedRows(), "lane/", { serial: () => ++this.#lastId });
  readonly #alone = new Set<Instance>();
  /** Undefined if that is not known. */
  #top: Line | undefined;
  #count = 0;
  #lastPlace = 0;
  #lastId = 0;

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
    const { run, status, priority } = instance;
    let own = this.#runs.get(run);
    if (!own) this.#runs.set(run, (own = { count: 0, lines: [] }));
    own.count += count;
    this.#count += count;
    if (status.phase === "queued" && status.runsAlone) return void this.#alone.add(instance);

    const hasBegun = status.phase === "queued" && status.hasBegun;
    let line = own.lines.find((each) => each.priority === priority && each.hasBegun === hasBegun);
    if (!line) own.lines.push((line = this.#open(run, priority, hasBegun)));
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
    for (const line of own.lines) this.#close(line);
  }

  tidy(run: Run): void {
    for (const line of this.#runs.get(run)?.lines ?? []) {
      const left = new Set(line.instances.data.filter((instance) => isIn(line, instance)));
      line.instances = new TinyQueue([...left], orderInRun);
    }
  }

  /** It stays next until its state changes. */
  next(): Instance | undefined {
    for (let line = this.#first(); line; line = this.#first()) {
      for (let next = line.instances.peek(); next; next = line.instances.peek()) {
        if (isIn(line, next)) return next;
        line.instances.pop();
      }
      const own = this.#runs.get(line.run);
      if (own) own.lines = own.lines.filter((other) => other !== line);
      this.#close(line);
    }
    return undefined;
  }

  /** Of what `next` has just given. */
  get isNextPunctual(): boolean {
    return this.#first()?.isPunctual ?? false;
  }

  nextAlone(): Instance | undefined {
    return this.#alone.values().next().value;
  }

  /** To be called before `next` is leased. A key's turn is one instance. After many, a line goes behind all that are there. */
  countTurn(): void {
    const line = this.#first();
    if (!line) return;
    if (++line.served % this.#turn === 0) {
      this.#turns.remove(line.member);
      line.isPunctual = false;
      this.#turns.add((line.member = memberOf(line, ++this.#lastPlace)), line.id);
    } else if (line.member.key === undefined) return;
    this.#turns.passTurn(line.member.key);
    this.#top = undefined;
  }

  #first(): Line | undefined {
    return this.#lines.size === 0 ? undefined : (this.#top ??= this.#lines.get(this.#turns.first()?.value ?? ""));
  }

  #open(run: Run, priority: number, hasBegun: boolean): Line {
    const instances = new TinyQueue<Instance>([], orderInRun);
    const id = String(++this.#lastId);
    const fields = { id, run, priority, hasBegun, isPunctual: hasBegun || run.isOnTime, served: 0, instances };
    const line = Object.assign(fields, { member: memberOf(fields, run.header.seq) });
    this.#lastPlace = Math.max(this.#lastPlace, run.header.seq);
    this.#top = this.#lines.size === 0 ? line : undefined;
    this.#lines.set(id, line);
    this.#turns.add(line.member, id);
    return line;
  }

  #close(line: Line): void {
    this.#lines.delete(line.id);
    this.#turns.remove(line.member);
    this.#top = undefined;
  }
}
