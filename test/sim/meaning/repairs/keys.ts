// Each piece of work is paid for once: no key serves two pieces, and no piece gets a second key unless asked.
import type { InstanceRef } from "../../../../src/contract/views/instance.ts";
import { canonical, isSame } from "../json.ts";
import { covers, refOf, type Ledger } from "./ledger.ts";
import type { TaskPlan } from "./plan.ts";
import { nameOf, type Execution } from "./task-code.ts";
import type { RepairsWorld } from "./world.ts";

const pieceOf = (task: TaskPlan, item: unknown): string =>
  task.each === undefined ? task.id : `${task.id} for ${task.keyedByName ? nameOf(item) : canonical(item)}`;

const workOf = ({ task, item }: Execution): string => pieceOf(task, item);

export class Keys {
  readonly #world: RepairsWorld;
  readonly #ledger: Ledger;
  /** By piece of work: the most equal items that its task had at once, and the places in which it ever stood. */
  readonly #pieces = new Map<string, { copies: number; places: Set<number> }>();
  /** Each time that `fresh` allowed an instance a new key. */
  readonly #renewals: InstanceRef[] = [];
  /** Keys that `fresh` has replaced. */
  readonly #retired = new Set<string>();

  constructor(world: RepairsWorld, ledger: Ledger) {
    this.#world = world;
    this.#ledger = ledger;
  }

  /** Call it at each look, so that no list goes uncounted. */
  countItems(): void {
    const ledger = this.#ledger;
    for (const { taskId, each } of ledger.look.graph) {
      const task = this.#world.versions.flat().find(({ id, each: source }) => id === taskId && source === each);
      if (task?.role !== "pay" || !each) continue;
      const listed = ledger.itemsOf(each).flatMap((item, index) => (item ? [{ item: item.value, index }] : []));
      // A finished item keeps its value, and so its key, when its source is cleared without what follows.
      const kept = ledger.itemsShown(taskId).flatMap((view) => ledger.currentExecutions(view));
      for (const [piece, items] of Map.groupBy([...listed, ...kept], ({ item }) => pieceOf(task, item))) {
        const places = new Set(items.map(({ index }) => index));
        const known = this.#pieces.get(piece) ?? { copies: 1, places };
        this.#pieces.set(piece, { copies: Math.max(known.copies, places.size), places: places.union(known.places) });
      }
    }
  }

  /** A fresh clear must give `asked` new keys, and may give them to `allowed`. Call it before the ledger is reset. */
  renew(asked: InstanceRef[], allowed: InstanceRef[]): void {
    const ledger = this.#ledger;
    this.#renewals.push(...allowed);
    for (const execution of ledger.executions) {
      const { task, index, item, key } = execution;
      if (!covers(asked, refOf(execution))) continue;
      // An item that has left the list is not among those that are cleared.
      const isListed = task.each !== undefined && isSame(ledger.itemsOf(task.each)[index]?.value, item);
      const isCounted = ledger.held(refOf(execution))?.execution === execution;
      const isOnlyCopy = this.#pieces.get(workOf(execution))?.copies === 1;
      const isCurrent = ledger.currentExecutions(refOf(execution)).includes(execution);
      if (task.each === undefined || (isListed && (isCounted || (isCurrent && isOnlyCopy)))) this.#retired.add(key);
    }
  }

  judgeSuccess(execution: Execution): void {
    const { id, task, key, step } = execution;
    if (task.role !== "pay") return;
    const world = this.#world;
    if (this.#retired.has(key)) world.violate("keys", `${id} counts with the key ${key}, which fresh had replaced.`);
    for (const { execution: other } of this.#ledger.holdings.values()) {
      if (!other || workOf(other) !== workOf(execution)) continue;
      // One whose source has changed since no longer stands for this item.
      const listed = this.#ledger.itemsOf(task.each!)[other.index];
      if (!listed || pieceOf(task, listed.value) !== workOf(execution)) continue;
      world.judge("keysOfEqualItems");
      if (other.key === key) world.violate("keys", `${id} and ${other.id} share the key ${key}, so one is not paid.`);
    }
    const earlier = this.#ledger.executions.filter((other) => other.step < step && workOf(other) === workOf(execution));
    const first = earlier.find((other) => other.key === key);
    if (earlier.some((other) => this.#retired.has(other.key)))
      world.judge(first ? "freshKeyKept" : "keyRenewedByFresh");
    if (!first) return;
    if (!this.#ledger.currentExecutions(refOf(execution)).includes(first)) world.judge("keyKeptThroughClear");
    if (first.index !== execution.index) world.judge("keyFollowedMovedItem");
    if (!isSame(first.item, execution.item)) world.judge("keyKeptByItemKey");
    else if (JSON.stringify(first.item) !== JSON.stringify(execution.item)) world.judge("keyKeptWithFieldsReordered");
  }

  /** Judges every call that the service got, also from executions that did not count. */
  judgePayments(): void {
    const world = this.#world;
    const calls = this.#ledger.executions.filter(({ task }) => task.role === "pay");
    for (const call of calls) {
      const paid = world.payments.receipts.get(call.key)?.request;
      if (!paid || (paid.batch === call.batch && workOf(paid) === workOf(call))) continue;
      const [wanted, done] = [call, paid].map((each) => `${workOf(each)} in ${each.batch}`);
      return world.violate("keys", `${call.id} asked to pay ${wanted}, and got the receipt of ${done}.`);
    }
    const paidByForerunners = new Set(this.#ledger.forerunners.flatMap(({ executions }) => executions.map(workOf)));
    for (const [piece, ofPiece] of Map.groupBy(calls, workOf)) {
      const { copies, places } = this.#pieces.get(piece) ?? { copies: 1, places: new Set() };
      const renewals = this.#renewals.filter(({ taskId }) => taskId === ofPiece[0]!.task.id);
      const ofTask = renewals.filter(({ mapIndex }) => mapIndex < 0).length;
      const most = copies * (1 + ofTask) + renewals.filter(({ mapIndex }) => places.has(mapIndex)).length;
      if (paidByForerunners.has(piece)) world.judge("keysOfRestartedRun");
      const keys = new Set(ofPiece.map(({ key }) => key));
      if (keys.size <= most) continue;
      world.violate("keys", `${piece} in ${this.#ledger.batch} was paid ${keys.size} times, and was due ${most}.`);
    }
  }
}
