import type { Alert } from "../../contract/alert.ts";
import type { ObjectState } from "../kernel/storage/object-state.ts";
import { dueRange, firstTime, listJson, NEVER, putJson, sortable } from "../kernel/storage/store.ts";
import { backoffMs, doubling } from "../kernel/time/backoff.ts";
import { callerOf, instanceKey, type Caller } from "./caller.ts";

const WAKES = "wake/";
const ALERTS = "alert/";
const ALERTS_PER_ALARM = 20;
const RETRY = doubling(250, 10_000);
/** If the object is evicted while it sends, the alarm set for this time sends again. */
const SEND_WATCH_MS = 10_000;

/** A reschedule's counter is stored with the wake-up that ends its delay. */
type Wake = Caller & { count?: number; attempts?: number };

export interface OwedWake {
  key: string;
  wake: Wake;
}

/** The wake-ups and alerts that a TaskObject owes. Each stays stored until its DagObject has taken it. */
export class Outgoing {
  readonly #state: ObjectState;
  #wakeDueAt: number;
  #alertDueAt: number;
  #alertFailures = 0;
  #sendingUntil = 0;

  constructor(state: ObjectState) {
    this.#state = state;
    this.#wakeDueAt = firstTime(state.store, WAKES);
    this.#alertDueAt = firstTime(state.store, ALERTS);
  }

  get dueAt(): number {
    return Math.max(this.#sendingUntil, Math.min(this.#wakeDueAt, this.#alertDueAt));
  }

  get owesAlert(): boolean {
    return this.#alertDueAt !== NEVER;
  }

  wakeNow(caller: Caller): void {
    this.wakeAt(this.#state.now, instanceKey(caller), callerOf(caller.dagId, caller));
  }

  /** Returns its key. */
  wakeAt(at: number, name: string, wake: Wake): string {
    const key = `${WAKES}${sortable(at)}/${name}/${wake.token}`;
    putJson(this.#state.store, key, wake);
    this.#wakeDueAt = Math.min(this.#wakeDueAt, Math.ceil(at));
    return key;
  }

  addAlert(serial: number, alert: Alert): void {
    const { store, now } = this.#state;
    putJson(store, `${ALERTS}${sortable(now)}/${sortable(serial)}`, alert);
    if (this.#alertFailures === 0) this.#alertDueAt = Math.min(this.#alertDueAt, now);
  }

  beginSend(): void {
    this.#sendingUntil = this.#state.now + SEND_WATCH_MS;
  }

  dueWakes(): OwedWake[] {
    const { store, sizes, now } = this.#state;
    const rows = this.#wakeDueAt > now ? [] : listJson<Wake>(store, dueRange(WAKES, now, sizes.wakesPerAlarm));
    return rows.map(([key, wake]) => ({ key, wake }));
  }

  dueAlerts(): [key: string, alert: Alert][] {
    const { store, now } = this.#state;
    return this.#alertDueAt > now ? [] : listJson<Alert>(store, dueRange(ALERTS, now, ALERTS_PER_ALARM));
  }

  /** Gives them as they are now stored. */
  #move(wakes: OwedWake[], at: number): OwedWake[] {
    return wakes.map(({ key, wake }) => {
      this.#state.store.delete(key);
      return { key: this.wakeAt(at, instanceKey(wake), wake), wake };
    });
  }

  /** Takes them out of the way of other DAGs' wake-ups, until their own DAG's call ends. */
  setAside(wakes: OwedWake[]): OwedWake[] {
    return this.#move(wakes, this.#state.now + SEND_WATCH_MS);
  }

  /** For a DAG that has answered. What it has not taken is due at once. */
  wakesTaken(wakes: OwedWake[], count: number, wereAside: boolean): void {
    for (const { key } of wakes.slice(0, count)) this.#state.store.delete(key);
    if (wereAside) this.#move(wakes.slice(count), this.#state.now);
  }

  /** The time that the call has taken counts towards the pause before the next. */
  wakesFailed(wakes: OwedWake[], calledAt: number): void {
    for (const { key, wake } of wakes) {
      const { attempts = 0 } = wake;
      const at = Math.max(this.#state.now, calledAt + backoffMs(RETRY, attempts));
      this.#move([{ key, wake: { ...wake, attempts: attempts + 1 } }], at);
    }
  }

  /** No alert is due while these are on their way. */
  alertsAside(): void {
    this.#alertDueAt = this.#state.now + SEND_WATCH_MS;
  }

  alertsSent(keys: string[], hasFailed: boolean): void {
    const { store, now } = this.#state;
    for (const key of keys) store.delete(key);
    this.#alertDueAt = hasFailed ? now + backoffMs(RETRY, this.#alertFailures) : firstTime(store, ALERTS);
    this.#alertFailures = hasFailed ? this.#alertFailures + 1 : 0;
  }

  endSend(): void {
    this.#sendingUntil = 0;
    this.lookAgain();
  }

  /** After wake-ups were taken or moved. */
  lookAgain(): void {
    this.#wakeDueAt = firstTime(this.#state.store, WAKES);
  }
}
