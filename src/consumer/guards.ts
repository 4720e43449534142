// A consumer's calls to TaskObjects. Notices and the admissions asked for at the same moment share one call.
import type { Admission, AdmitRequest, GuardRequest } from "../contract/guard-protocol.ts";
import type { ExchangeReply, ExchangeRequest, NoticeBatch, NoticeDelivery, Report } from "../contract/protocol.ts";
import { isGuardedBy, poolObjectName } from "../engine/kernel/names.ts";
import { likelyCircuits, stillHolds, type Foreseen } from "./foresight.ts";
import type { Invocation } from "./invocation.ts";

export const GUARD_RETRY_DELAYS_MS = [50, 500];

type GuardSettings = Pick<GuardRequest, "circuit" | "pool">;

interface Call extends GuardSettings {
  admit: AdmitRequest[];
  answers: Promise<Admission[]>;
}

export class Guards {
  readonly #invocation: Invocation;
  readonly #dagId: string;
  readonly #notices = new Map<string, NoticeBatch[]>();
  readonly #gathering = new Map<string, Call>();
  readonly #deliveries = new Set<Promise<unknown>>();
  #foreseen = new Map<string, Foreseen>();
  acks: ExchangeRequest["acks"] = [];

  constructor(invocation: Invocation, dagId: string) {
    this.#invocation = invocation;
    this.#dagId = dagId;
  }

  carry(deliveries: NoticeDelivery[]): void {
    for (const { name, batches, due } of deliveries) {
      this.#notices.set(name, batches);
      if (!due) continue;
      const call = Object.assign(this.#join(name), this.#settingsOf(name, batches));
      // The DagObject hands them out again if they do not arrive.
      const delivery = call.answers
        .catch((error: unknown) => this.#invocation.logFailure("notice_failed", error, { object: name }))
        .finally(() => this.#deliveries.delete(delivery));
      this.#deliveries.add(delivery);
    }
  }

  /** To be called with an exchange. What has not answered by its reply is asked again in the usual way. */
  foresee(reports: Report[]): void {
    const { runtime, definitions } = this.#invocation;
    const dag = definitions.dags.get(this.#dagId)?.spec;
    const foreseen = (this.#foreseen = new Map<string, Foreseen>());
    for (const [name, circuit] of dag ? likelyCircuits(dag, reports) : []) {
      this.#invocation.calls++;
      runtime.callTask(name, "closedEpoch", { spec: circuit }).then(
        (epoch) => epoch !== null && foreseen.set(name, { epoch, atMs: runtime.now() }),
        (error: unknown) => this.#invocation.logFailure("guard_failed", error, { object: name }),
      );
    }
  }

  /** The circuits that the leases of this reply may pass, if they start at once, with their epochs. */
  takeForeseen(reply: ExchangeReply): Map<string, number> {
    const now = this.#invocation.runtime.now();
    const holding = [...this.#foreseen].filter(([name, answer]) => stillHolds(name, answer, reply, now));
    return new Map(holding.map(([name, { epoch }]) => [name, epoch]));
  }

  get isDelivering(): boolean {
    return this.#deliveries.size > 0;
  }

  delivered(): Promise<unknown> {
    return Promise.all(this.#deliveries);
  }

  async admit(name: string, settings: GuardSettings, request: AdmitRequest): Promise<Admission> {
    const call = Object.assign(this.#join(name), settings);
    const position = call.admit.push(request) - 1;
    return (await call.answers)[position] as Admission;
  }

  /** A circuit or a pool where everything is parked has no other way to hear that a deploy has changed it. */
  #settingsOf(name: string, batches: NoticeBatch[]): GuardSettings {
    const { dags } = this.#invocation.definitions;
    if (name.startsWith(poolObjectName("")))
      return { pool: this.#invocation.pool(name.slice(poolObjectName("").length)) };
    const isBackstop = batches.some(({ notices }) => notices.length === 0);
    const task = isBackstop
      ? dags.get(this.#dagId)?.spec.tasks.find((each) => isGuardedBy(this.#dagId, each, name))
      : undefined;
    return task?.circuit ? { circuit: task.circuit } : {};
  }

  #join(name: string): Call {
    const gathering = this.#gathering.get(name);
    if (gathering) return gathering;
    const admit: AdmitRequest[] = [];
    const call: Call = { admit, answers: this.#send(name, () => call) };
    this.#gathering.set(name, call);
    return call;
  }

  async #send(name: string, gathered: () => Call): Promise<Admission[]> {
    // So that the requests which are made at this moment share the call.
    await Promise.resolve();
    this.#gathering.delete(name);
    const { admit, circuit, pool } = gathered();
    const batches = this.#notices.get(name) ?? [];
    const request = { dagId: this.#dagId, batches, admit, circuit, pool };
    const { admissions, behind } = await this.#invocation.withRetries(GUARD_RETRY_DELAYS_MS, () =>
      this.#invocation.runtime.callTask(name, "guard", request),
    );
    const last = batches.at(-1);
    if (last && this.#notices.get(name) === batches) this.#notices.delete(name);
    if (last || behind) this.acks.push({ name, seq: last?.seq ?? 0, behind });
    return admissions;
  }
}
