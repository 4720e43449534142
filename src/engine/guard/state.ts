import type { CircuitSnapshot } from "../../contract/history.ts";
import type { PoolSpec, Settings } from "../../contract/spec.ts";
import { ObjectState } from "../kernel/storage/object-state.ts";
import type { Store } from "../kernel/storage/store.ts";
import { Holders } from "./holders.ts";
import { WaitingLine } from "./line.ts";
import { Outgoing } from "./outgoing.ts";
import { Shares, type Usage } from "./shares.ts";

export interface Circuit extends Omit<CircuitSnapshot, "waiting"> {
  epoch: number;
  /** Its end was then set by hand too, and does not follow `resetDelay`. */
  openedByHand?: boolean;
  /** A revoked probe may still be running, so not even its own instance gets the turn until it has stopped. */
  probe?: { key: string; token: number; expiresAt: number; revoked?: true; reservedForDag?: string };
  /** A probe that was rescheduled hands its turn on only then. */
  nextProbeAt?: number;
  /** The next group of waiters to let go. */
  release?: { at: number; size: number };
}

/** Its own usage is that of the tasks which name no key. */
export interface Pool extends Usage {
  spec: PoolSpec;
  /** A size set by hand. It lapses when the size in the code changes. */
  resizedTo?: number;
}

interface CircuitPart {
  circuit: Circuit | undefined;
  circuitUnsent: true | undefined;
}

/** One TaskObject: a task's reschedule counters and its circuit, or a shared circuit, or a pool. */
export class GuardState extends ObjectState {
  readonly name: string;
  readonly raisesAlerts: boolean;
  /** The DAGs that do not answer. Not stored: their next wake-up finds that out again. */
  readonly #passedOver = new Set<string>();
  readonly line = new WaitingLine(this, {
    count: this.meta.part({ waiting: 0 }),
    passedOver: this.#passedOver,
    onChange: () => this.circuit && this.circuitChanged(),
  });
  readonly shares = new Shares(this, this.#passedOver);
  readonly holders = new Holders(this);
  readonly outgoing = new Outgoing(this);
  readonly #circuit = this.meta.part<CircuitPart>({ circuit: undefined, circuitUnsent: undefined });
  readonly #pool = this.meta.part<{ pool: Pool | undefined }>({ pool: undefined });
  /** The last batch of notices from each DAG. One that changed nothing can be heard again without harm. */
  readonly #heard = this.meta.lazyPart<{ heard: [dagId: string, seq: number][] }>({ heard: [] }).heard;

  constructor(store: Store, now: number, name: string, { alertChannels, sizes }: Settings) {
    super(store, now, sizes);
    this.name = name;
    this.raisesAlerts = alertChannels.length > 0;
    if (this.isCircuitUnsent) this.outbox.schedule();
  }

  /** Only circuit.ts and circuit-switch.ts change it. */
  get circuit(): Circuit | undefined {
    return this.#circuit.circuit;
  }

  /** Only pool.ts changes it. */
  get pool(): Pool | undefined {
    return this.#pool.pool;
  }

  get isCircuitUnsent(): boolean {
    return this.#circuit.circuitUnsent ?? false;
  }

  get passedOver(): ReadonlySet<string> {
    return this.#passedOver;
  }

  noteAnswer(dagId: string, hasAnswered: boolean): void {
    if (hasAnswered !== this.#passedOver.has(dagId)) return;
    if (!this.#passedOver.delete(dagId)) this.#passedOver.add(dagId);
    this.line.rescan();
    this.shares.lookAtAll();
  }

  addCircuit(circuit: Circuit): Circuit {
    return (this.#circuit.circuit = circuit);
  }

  addPool(pool: Pool): Pool {
    return (this.#pool.pool = pool);
  }

  /** For a change that the list of circuits shows. */
  circuitChanged(): void {
    this.#circuit.circuitUnsent = true;
    this.outbox.schedule();
  }

  circuitSent(): void {
    this.#circuit.circuitUnsent = undefined;
  }

  /** Returns whether the batch is new. */
  hear(dagId: string, seq: number): boolean {
    const mark = this.#heard.find(([id]) => id === dagId);
    if (mark && seq <= mark[1]) return false;
    if (mark) mark[1] = seq;
    else this.#heard.push([dagId, seq]);
    return true;
  }

  audit(actor: string, action: string, detail: string, dagId?: string): void {
    this.outbox.add({
      kind: "audit",
      id: `${this.name}/${this.nextId()}`,
      atMs: this.now,
      actor,
      action,
      dagId,
      detail,
    });
  }
}
