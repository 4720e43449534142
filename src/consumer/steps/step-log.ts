// One pass's copy of its instance's journal, and what it has yet to store.
import type { DagCommands, InputOf, OutputOf } from "../../contract/commands.ts";
import type { InstanceAddress, Lease, Outcome } from "../../contract/protocol.ts";
import {
  joinRow,
  splitRow,
  type JournalPage,
  type JournalPart,
  type JournalRecord,
  type SetRecord,
  type StepAnswer,
  type StepChanges,
  type StepResult,
  type StepWait,
} from "../../contract/steps.ts";
import { byteLength } from "../../engine/kernel/values/json.ts";
import { stateConflict } from "../../engine/kernel/values/state-conflict.ts";
import type { Invocation } from "../invocation.ts";
import { addressOf } from "../task/address.ts";

const RETRY_DELAYS_MS = [50, 250, 1_000, 2_000, 4_000];
/** A value can be large, and a reply cannot. */
const READS_PER_CALL = 16;

export interface Entry {
  result: StepResult;
  json: string | undefined;
  /** It was made in this pass. */
  isNew?: true;
  /** The error itself, in the pass in which it was thrown. */
  thrown?: { error: unknown };
  /** No work is lost with it, so it is handed over at once, and stored before the next step's code runs. */
  isLazy?: boolean;
  isDelivered?: true;
}

export type Answer = [answer: StepAnswer, json: string | undefined];

interface Owner {
  invocation: Invocation;
  dagId: string;
  lease: Lease;
  /** For when nothing more can be stored. */
  leave(outcome: Outcome): void;
}

const noChanges = (from: number): StepChanges => ({ from, lines: [], ended: [], waits: [], unfit: [], sets: [] });

export class StepLog {
  readonly entries: Entry[] = [];
  readonly byName = new Map<string, Entry>();
  readonly sets: [record: SetRecord, json: string | undefined][] = [];
  readonly waits = new Map<string, StepWait>();
  readonly answers = new Map<string, Answer>();
  readonly reads = new Map<string, string | null>();
  bytes = 0;
  /** The number of the last record that is durable. */
  storedUpTo = 0;
  /** How many answers it knows of, as of this time on the object's clock. */
  signals: number;
  syncedAt: number;
  isWary = false;
  /** The most that its steps can have computed. On Cloudflare the clock stands still for that, and catches up in the next call. */
  hiddenMs = 0;
  readonly #owner: Owner;
  readonly #wanted = new Set<string>();
  #last = 0;
  #unsent = noChanges(1);
  #sending: Promise<void> = Promise.resolve();
  #queued: Promise<void> | undefined;
  #isBroken = false;

  constructor(owner: Owner) {
    this.#owner = owner;
    this.signals = owner.lease.steps?.signals ?? 0;
    this.syncedAt = owner.lease.steps?.atMs ?? 0;
  }

  get unsentLength(): number {
    return this.#unsent.lines.reduce((total, line) => total + line.length, 0);
  }

  async load(page: JournalPage): Promise<void> {
    await this.#read(page);
    this.storedUpTo = this.#last;
    this.#unsent.from = this.#last + 1;
  }

  addResult(result: Omit<StepResult, "number">, rest: Omit<Entry, "result">): void {
    const entry: Entry = { result: { number: ++this.#last, ...result }, isNew: true, ...rest };
    this.#addLine(joinRow(entry.result, entry.json));
    this.#keep(entry);
    if (result.kind === "step") return;
    this.#unsent.ended.push(result.name);
    this.waits.delete(result.name);
    this.answers.delete(result.name);
  }

  addSet(record: Omit<SetRecord, "number">, json: string | null): void {
    this.#addLine(joinRow({ number: ++this.#last, ...record }, (record.inStep && json) ?? undefined));
    this.#unsent.sets.push([record.key, json]);
  }

  putWait(wait: StepWait): void {
    this.waits.set(wait.name, wait);
    this.#unsent.waits.push(wait);
  }

  dropUnfit(name: string): void {
    this.answers.delete(name);
    this.#unsent.unfit.push(name);
  }

  /** Has the object read a key of the state, and keep what it found with the steps. */
  async read(key: string): Promise<void> {
    this.#wanted.add(key);
    while (!this.reads.has(key) && !this.#isBroken) await this.save();
  }

  /** Resolves once all that was added so far is durable, or cannot be. What is added meanwhile shares the next call. */
  save(): Promise<void> {
    return (this.#queued ??= this.#sending.then(() => {
      this.#queued = undefined;
      return (this.#sending = this.#send());
    }));
  }

  /** Resolves once no call is under way. */
  async whenSaved(): Promise<void> {
    await (this.#queued ?? this.#sending);
  }

  /** For the report to carry. */
  takeChanges(): StepChanges | undefined {
    const { lines, waits, unfit } = this.#unsent;
    return this.#isBroken || lines.length + waits.length + unfit.length === 0 ? undefined : this.#take();
  }

  #take(): StepChanges {
    const changes = this.#unsent;
    this.#unsent = noChanges(this.#last + 1);
    changes.waits = changes.waits.filter((wait) => (this.waits.get(wait.name) ?? wait) === wait);
    return changes;
  }

  #addLine(line: string): void {
    this.#unsent.lines.push(line);
    this.bytes += byteLength(line);
  }

  #keep(entry: Entry): void {
    this.entries.push(entry);
    this.byName.set(entry.result.name, entry);
  }

  async #call<Name extends "saveSteps" | "readSteps">(
    command: Name,
    input: Omit<InputOf<DagCommands[Name]>, keyof InstanceAddress>,
  ): Promise<OutputOf<DagCommands[Name]> | null> {
    const { invocation, dagId, lease } = this.#owner;
    const request = { ...addressOf(lease), ...input } as InputOf<DagCommands[Name]>;
    let outcome: Outcome = { type: "abandoned" };
    try {
      const reply = await invocation.withRetries(RETRY_DELAYS_MS, () =>
        invocation.runtime.callDag(dagId, command, request),
      );
      if (reply) return reply;
    } catch (error) {
      invocation.logFailure("steps_failed", error, { dagId });
      outcome = { type: "postponed", cause: "steps" };
    }
    this.#break(outcome);
    return null;
  }

  #break(outcome: Outcome): void {
    this.#isBroken = true;
    this.#owner.leave(outcome);
  }

  async #send(): Promise<void> {
    if (this.#isBroken) return;
    const [upTo, reads] = [this.#last, this.#wanted.values().take(READS_PER_CALL).toArray()];
    const { runtime } = this.#owner.invocation;
    const askedAt = runtime.now();
    const receipt = await this.#call("saveSteps", { changes: this.#take(), reads });
    this.hiddenMs += runtime.now() - askedAt;
    if (!receipt) return;
    if (receipt.conflict !== undefined) return this.#break(stateConflict(receipt.conflict));
    if (receipt.signals !== this.signals) await this.#read(await this.#call("readSteps", { only: "answer" }), "answer");
    for (const [at, key] of reads.entries()) {
      this.#wanted.delete(key);
      this.#keepRead(key, receipt.reads[at] ?? null);
    }
    this.storedUpTo = upTo;
    this.signals = receipt.signals;
    this.syncedAt = receipt.atMs;
    this.isWary = receipt.isWary ?? false;
  }

  #keepRead(key: string, json: string | null): void {
    this.reads.set(key, json);
    this.bytes += byteLength(json ?? "");
  }

  async #read(first: JournalPage | null, only?: JournalPart): Promise<void> {
    for (let page = first; page;) {
      for (const [part, name, text] of page.rows) this.#readRow(part, name, text);
      page = page.next === undefined ? null : await this.#call("readSteps", { cursor: page.next, only });
    }
  }

  #readRow(part: JournalPart, name: string, text: string): void {
    if (part === "wait") this.waits.set(name, JSON.parse(text) as StepWait);
    else if (part === "read") this.#keepRead(name, splitRow(text)[1] ?? null);
    else if (part === "answer") {
      if (!this.#unsent.unfit.includes(name)) this.answers.set(name, splitRow(text));
    } else {
      this.bytes += byteLength(text);
      for (const line of text.split("\n")) {
        const [record, json] = splitRow<JournalRecord>(line);
        if ("name" in record) this.#keep({ result: record, json });
        else this.sets.push([record, json]);
        this.#last = record.number;
      }
    }
  }
}
