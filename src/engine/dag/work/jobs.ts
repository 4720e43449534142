import type { Job } from "../../../contract/protocol.ts";
import type { DagMessage } from "../../../contract/steps.ts";
import type { ObjectState } from "../../kernel/storage/object-state.ts";
import { dueRange, firstTime, listJson, NEVER, putJson, readJson, sortable } from "../../kernel/storage/store.ts";
import { keys } from "../storage/keys.ts";

export interface StoredJob {
  job: Job;
  attempts: number;
  /** The life of the object in which an alert was made. Missing in a copy. */
  life?: number;
  /** The run whose params the job gets when it is handed out: large ones are not copied into every job. */
  paramsOf?: number;
}

/** Work that changes no task's state: callbacks, alerts and word to other DAGs. Each is stored until it has run once. */
export class Jobs {
  readonly #state: ObjectState;
  /** The routed queues that have ever had a job. */
  readonly #stored: { jobLanes: string[] };
  readonly #dueAt = new Map<string, number>();

  constructor(state: ObjectState) {
    this.#state = state;
    this.#stored = state.meta.part<{ jobLanes: string[] }>({ jobLanes: [] });
    for (const lane of ["", ...this.#stored.jobLanes]) this.#findNext(lane);
  }

  get routedLanes(): readonly string[] {
    return this.#stored.jobLanes;
  }

  dueAt(lane: string): number {
    return this.#dueAt.get(lane) ?? NEVER;
  }

  add(job: Job, { lane = "", paramsOf }: { lane?: string; paramsOf?: number } = {}): void {
    if (lane !== "" && !this.#stored.jobLanes.includes(lane)) this.#stored.jobLanes.push(lane);
    this.put(lane, this.#state.now, {
      job,
      attempts: 0,
      paramsOf,
      life: job.type === "alert" ? this.#state.life : undefined,
    });
  }

  send(to: string, message: DagMessage): void {
    this.add({ type: "message", to, message });
  }

  /** Returns its key. */
  put(lane: string, dueAt: number, stored: StoredJob): string {
    const key = `${keys.jobs(lane)}${sortable(dueAt)}/${sortable(this.#state.nextId())}`;
    putJson(this.#state.store, key, stored);
    this.#dueAt.set(lane, Math.min(this.dueAt(lane), dueAt));
    return key;
  }

  takeDue(lane: string, limit: number): StoredJob[] {
    const { store, now } = this.#state;
    if (this.dueAt(lane) > now || limit <= 0) return [];
    return this.#take(lane, listJson<StoredJob>(store, dueRange(keys.jobs(lane), now, limit)));
  }

  take(lane: string, key: string): StoredJob | undefined {
    const stored = readJson<StoredJob>(this.#state.store, key);
    return stored && this.#take(lane, [[key, stored]])[0];
  }

  #take(lane: string, rows: [key: string, stored: StoredJob][]): StoredJob[] {
    for (const [key] of rows) this.#state.store.delete(key);
    this.#findNext(lane);
    return rows.map(([, stored]) => stored);
  }

  #findNext(lane: string): void {
    this.#dueAt.set(lane, firstTime(this.#state.store, keys.jobs(lane)));
  }
}
