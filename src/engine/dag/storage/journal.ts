import {
  joinRow,
  splitRow,
  type JournalPage,
  type JournalPart,
  type JournalRecord,
  type StepAnswer,
  type StepWait,
} from "../../../contract/steps.ts";
import type { ObjectState } from "../../kernel/storage/object-state.ts";
import { listJson, NEVER, putJson, readJson, sortable, type Store } from "../../kernel/storage/store.ts";
import type { Instance } from "../model/run.ts";
import { keys } from "./keys.ts";

/** A row can hold a whole value, so few are read at a time. */
const ROWS_PER_READ = 16;
/** What is left of the events that steps have taken. It sorts last, and no pass reads it. */
const USED = "x/";

export function deleteRows(store: Store, prefix: string): void {
  for (let rows; (rows = store.list({ prefix, limit: ROWS_PER_READ })).length > 0;)
    for (const [key] of rows) store.delete(key);
}

const numberOf = (line: string): number => splitRow<JournalRecord>(line)[0].number;

/** The stored rows of one instance's steps. It keeps nothing in memory. */
export class Journal {
  readonly prefix: string;
  readonly #store: Store;
  readonly #rowLength: number;

  constructor({ store, sizes }: ObjectState, { run, shape, mapIndex }: Instance) {
    this.#store = store;
    this.#rowLength = sizes.stepRowLength;
    this.prefix = `${keys.steps(run.header.seq)}${shape.id}/${mapIndex}/`;
  }

  get isEmpty(): boolean {
    return this.#store.list({ prefix: this.prefix, limit: 1 }).length === 0;
  }

  /** The rows after `cursor`, up to about this length. */
  page(length: number, cursor = "", only?: JournalPart): JournalPage {
    const rows: JournalPage["rows"] = [];
    for (const [key, text] of this.#rows(only ? `${only}/` : "", cursor)) {
      if (length <= 0) return { rows, next: cursor };
      cursor = key.slice(this.prefix.length);
      const [part, name = ""] = cursor.split("/");
      rows.push([part as JournalPart, decodeURIComponent(name), text]);
      length -= text.length;
    }
    return { rows };
  }

  /** False for the changes of a call that is repeated. */
  isNext(from: number, last = this.#lastRow()?.[1]): boolean {
    return from === (last === undefined ? 1 : numberOf(last.slice(last.lastIndexOf("\n") + 1)) + 1);
  }

  /** Adds lines to the log, unless `from` shows that they are there. Returns whether they are new. */
  append(from: number, lines: string[]): boolean {
    let [key, text] = this.#lastRow() ?? [];
    if (!this.isNext(from, text)) return false;
    const changed = new Map<string, string>();
    for (const line of lines) {
      if (key !== undefined && text !== undefined && text.length + line.length < this.#rowLength) text += `\n${line}`;
      else [key, text] = [this.#key("log", sortable(numberOf(line))), line];
      changed.set(key, text);
    }
    for (const row of changed) this.#store.put(...row);
    return true;
  }

  /** The log from the row that holds this number on. */
  *records(from = 0): Generator<[record: JournalRecord, json: string | undefined]> {
    const end = this.#key("log", sortable(from + 1));
    const [before] = this.#store.list({ prefix: `${this.prefix}log/`, end, reverse: true, limit: 2 }).slice(1);
    for (const [, text] of this.#rows("log/", before?.[0].slice(this.prefix.length)))
      for (const line of text.split("\n")) yield splitRow<JournalRecord>(line);
  }

  /** Takes these steps' results out of the log. */
  forgetResults(names: ReadonlySet<string>): void {
    const stays = (line: string): boolean => {
      const [record] = splitRow<JournalRecord>(line);
      return !("name" in record && names.has(record.name));
    };
    for (const [key, text] of this.#rows("log/")) {
      const kept = text.split("\n").filter(stays).join("\n");
      if (kept === "") this.#store.delete(key);
      else if (kept !== text) this.#store.put(key, kept);
    }
    for (const name of names) if (this.usedEvent(name) !== undefined) this.#store.delete(this.#usedKey(name));
  }

  wait(name: string): StepWait | undefined {
    return readJson(this.#store, this.#key("wait", name));
  }

  waits(): StepWait[] {
    return listJson<StepWait>(this.#store, { prefix: `${this.prefix}wait/`, limit: NEVER }).map(([, wait]) => wait);
  }

  putWait(wait: StepWait): void {
    putJson(this.#store, this.#key("wait", wait.name), wait);
  }

  deleteWait(name: string): void {
    this.#store.delete(this.#key("wait", name));
  }

  answer(name: string): [answer: StepAnswer, json: string | undefined] | undefined {
    const text = this.#store.get(this.#key("answer", name));
    return text === undefined ? undefined : splitRow(text);
  }

  putAnswer(name: string, answer: StepAnswer, json: string | undefined): void {
    this.#store.put(this.#key("answer", name), joinRow(answer, json));
  }

  deleteAnswer(name: string): void {
    this.#store.delete(this.#key("answer", name));
  }

  /** The digest of the event that ended this wait, or "" if it ended without one. */
  usedEvent(name: string): string | undefined {
    return this.#store.get(this.#usedKey(name));
  }

  putUsedEvent(name: string, digest: string): void {
    this.#store.put(this.#usedKey(name), digest);
  }

  /** The instance's first read of a key of the DAG's state. */
  read(key: string): [read: { version: number }, json: string | undefined] | undefined {
    const text = this.#store.get(this.#key("read", key));
    return text === undefined ? undefined : splitRow(text);
  }

  putRead(key: string, version: number, json: string | undefined): void {
    this.#store.put(this.#key("read", key), joinRow({ version }, json));
  }

  erase(): void {
    deleteRows(this.#store, this.prefix);
  }

  #lastRow(): [key: string, text: string] | undefined {
    return this.#store.list({ prefix: `${this.prefix}log/`, reverse: true, limit: 1 })[0];
  }

  #key(part: JournalPart, name: string): string {
    return `${this.prefix}${part}/${encodeURIComponent(name)}`;
  }

  #usedKey(name: string): string {
    return this.prefix + USED + encodeURIComponent(name);
  }

  *#rows(start: string, cursor = ""): Generator<[key: string, text: string]> {
    const range = { prefix: this.prefix + start, end: this.prefix + USED, limit: ROWS_PER_READ };
    for (let startAfter = cursor ? this.prefix + cursor : undefined; ;) {
      const rows = this.#store.list({ ...range, startAfter });
      yield* rows;
      if (rows.length < ROWS_PER_READ) return;
      startAfter = rows.at(-1)?.[0];
    }
  }
}
