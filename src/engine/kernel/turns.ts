// Who goes next, wherever work competes: for a run's slot, for `concurrency`, at a pool or a circuit, and for a consumer.
// The best rank goes first. Within a rank keys take turns, and within a key the members go in their order.
//
// A key with members has one of them seated in the ring, and the rest behind it. When that one leaves, the next takes a
// seat at the back. So a turn costs a few rows however many members or keys there are, and a key with none has no row.
import { sortable, type Store } from "./storage/store.ts";

export interface Member {
  /** Without one, it goes by its age alone. */
  key: string | undefined;
  rank: string;
  order: string;
}

export interface Turn {
  /** Its rank and order, by which two compare. */
  name: string;
  value: string;
}

interface Seat extends Member {
  key: string;
  serial: string;
}

interface Options {
  /** Numbers that only grow. Without them, keys keep the order of their members and take no turns. */
  serial?: () => number;
  /** A key that is not open has no seat. `reseat` it when that changes. */
  isOpen?: (key: string) => boolean;
}

/** Priorities may be negative, and the usual one is spelled as nothing. */
const HIGHEST = Number.MAX_SAFE_INTEGER;

/** To be followed by a digit. It sorts before "~", which scans take for the end of a list. */
export const rankOf = (priority = 0): string =>
  priority === 0 ? "" : priority > 0 ? `-${sortable(HIGHEST - priority)}:` : `z${sortable(-priority)}:`;

export const RING = "ring/";
const BEHIND = "behind/";

/** The prefixes under which a line has its members, one row each. */
export const listsOf = (prefix: string): string[] => [BEHIND + prefix, prefix, RING + prefix].sort();

/** No rank or order has these. */
const AFTER_RANK = "\t";
const AFTER_SERIAL = "\n";

export const earlier = (a: Turn | undefined, b: Turn | undefined): Turn | undefined =>
  !a || (b && b.name < a.name) ? b : a;

export class Turns {
  readonly #store: Store;
  readonly #prefix: string;
  readonly #options: Options;
  /** Saves a line that has no keys a second look. */
  #mayHaveRing = true;

  constructor(store: Store, prefix: string, options: Options) {
    this.#store = store;
    this.#prefix = prefix;
    this.#options = options;
  }

  add(member: Member, value: string): void {
    const { key, rank, order } = member;
    if (key === undefined) return this.#store.put(this.#prefix + rank + order, value);
    const seat = this.#seatOf(key);
    if (!seat && this.#isOpen(key) && !this.#firstBehind(key)) return this.#seat(member, value);
    if (seat?.rank === rank && seat.order === order) return;
    if (!seat || seat.rank + seat.order < rank + order) this.#store.put(this.#behind(member), value);
    else {
      this.#unseat(seat);
      this.#seat(member, value, seat.rank === rank ? seat.serial : undefined);
    }
    if (!seat) this.reseat(key);
  }

  remove(member: Member): void {
    const { key, rank, order } = member;
    const seat = key === undefined ? undefined : this.#seatOf(key);
    if (seat?.rank === rank && seat.order === order) {
      this.#store.delete(this.#inRing(seat));
      if (!this.#seatNext(seat.key)) this.#store.delete(this.#seatRow(seat.key));
      return;
    }
    // Format 1 gave no member a key.
    const isBehind = key !== undefined && this.#store.get(this.#behind(member)) !== undefined;
    this.#store.delete(isBehind ? this.#behind(member) : this.#prefix + rank + order);
  }

  has(member: Member): boolean {
    const { key, rank, order } = member;
    if (key === undefined) return this.#store.get(this.#prefix + rank + order) !== undefined;
    const seat = this.#seatOf(key);
    return (seat?.rank === rank && seat.order === order) || this.#store.get(this.#behind(member)) !== undefined;
  }

  /** Between the members without a key and the key whose turn it is, the older goes first. */
  first(): Turn | undefined {
    return earlier(this.unkeyed(1)[0], this.seated(1)[0]);
  }

  unkeyed(limit: number, after?: string): Turn[] {
    const prefix = this.#prefix;
    const rows = this.#store.list({ prefix, startAfter: after && prefix + after, limit });
    return rows.map(([row, value]) => ({ name: row.slice(prefix.length), value }));
  }

  /** One member of each key, in the order of their turns. */
  seated(limit: number): Turn[] {
    const rows = this.#mayHaveRing ? this.#store.list({ prefix: RING + this.#prefix, limit }) : [];
    this.#mayHaveRing = rows.length > 0;
    return rows.map(([row, value]) => ({ name: row.slice(row.indexOf(AFTER_SERIAL) + 1), value }));
  }

  /** The values of a key's first members. */
  ofKey(key: string, limit: number): string[] {
    const seat = this.#seatOf(key);
    const seated = seat ? [this.#store.get(this.#inRing(seat)) ?? ""] : [];
    const behind = this.#store.list({ prefix: this.#behindPrefix(key), limit }).map(([, value]) => value);
    return [...seated, ...behind].slice(0, limit);
  }

  /** For a member that was served and stays, since it stands for more work. */
  passTurn(key: string | undefined): void {
    const seat = key === undefined || this.seated(2).length < 2 ? undefined : this.#seatOf(key);
    if (!seat) return;
    const value = this.#store.get(this.#inRing(seat)) ?? "";
    this.#store.delete(this.#inRing(seat));
    this.#seat(seat, value);
  }

  reseat(key: string): void {
    const seat = this.#seatOf(key);
    if (!seat) return void this.#seatNext(key);
    if (this.#isOpen(key)) return;
    this.#unseat(seat);
    this.#store.delete(this.#seatRow(key));
  }

  #isOpen(key: string): boolean {
    return this.#options.isOpen?.(key) ?? true;
  }

  #seatRow(key: string): string {
    return `seat/${this.#prefix}${encodeURIComponent(key)}`;
  }

  #behindPrefix(key: string): string {
    return `${BEHIND}${this.#prefix}${encodeURIComponent(key)}/`;
  }

  #behind({ key = "", rank, order }: Member): string {
    return `${this.#behindPrefix(key)}${rank}${order}${AFTER_RANK}${rank.length}`;
  }

  #inRing({ rank, serial, order }: Seat): string {
    return `${RING}${this.#prefix}${rank}${serial}${AFTER_SERIAL}${rank}${order}`;
  }

  #seatOf(key: string): Seat | undefined {
    const text = this.#store.get(this.#seatRow(key));
    return text === undefined ? undefined : (JSON.parse(text) as Seat);
  }

  #firstBehind(key: string): [row: string, value: string] | undefined {
    return this.#store.list({ prefix: this.#behindPrefix(key), limit: 1 })[0];
  }

  #seat({ key = "", rank, order }: Member, value: string, kept?: string): void {
    const { serial } = this.#options;
    const seat: Seat = { key, rank, order, serial: kept ?? (serial ? sortable(serial()) : "") };
    this.#store.put(this.#inRing(seat), value);
    this.#store.put(this.#seatRow(key), JSON.stringify(seat));
    this.#mayHaveRing = true;
  }

  #unseat(seat: Seat): void {
    this.#store.put(this.#behind(seat), this.#store.get(this.#inRing(seat)) ?? "");
    this.#store.delete(this.#inRing(seat));
  }

  /** Returns whether the key has a member to seat, and may. */
  #seatNext(key: string): boolean {
    const [row, value] = this.#firstBehind(key) ?? [];
    if (row === undefined || value === undefined || !this.#isOpen(key)) return false;
    const [name = "", rankLength] = row.slice(this.#behindPrefix(key).length).split(AFTER_RANK);
    this.#store.delete(row);
    this.#seat({ key, rank: name.slice(0, Number(rankLength)), order: name.slice(Number(rankLength)) }, value);
    return true;
  }
}
