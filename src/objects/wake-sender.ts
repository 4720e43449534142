import type { Alert } from "../contract/alert.ts";
import type { OwedWake } from "../engine/guard/outgoing.ts";
import type { GuardState } from "../engine/guard/state.ts";
import { SYSTEM_DAG } from "../engine/kernel/names.ts";
import type { Runtime } from "../engine/kernel/runtime.ts";
import { backoffMs, doubling } from "../engine/kernel/time/backoff.ts";
import { withinLimit } from "../engine/kernel/time/time-limit.ts";
import type { Committer } from "./committer.ts";

/** How long an alarm waits for its calls. The next alarm, and so every other DAG's wake-up, waits with it. */
const PATIENCE_MS = 250;
/** When a call counts as failed. It doubles for a DagObject that keeps missing it. */
const CALL_LIMIT = doubling(500, 8_000);

interface WakeCall {
  calledAt: number;
  /** Those that it carries, and then those that came due while it was under way. */
  wakes: OwedWake[];
  /** It has outlasted its alarm. */
  isAside: boolean;
  /** Once it has ended: how many the DAG took. */
  taken?: number | "failed";
}

interface AlertCall {
  sent: string[];
  hasFailed?: boolean;
}

/** One miss is usual, as at a deploy, and costs a DAG nothing. */
const hasMissedBefore = (wakes: OwedWake[]): boolean => wakes.some(({ wake }) => wake.attempts);

/** Sends a TaskObject's wake-ups and alerts. A slow call goes on after the alarm, and its DAG gets no other meanwhile. */
export class WakeSender {
  readonly #name: string;
  readonly #committer: Committer<GuardState>;
  readonly #runtime: Runtime;
  readonly #calls = new Map<string, WakeCall>();
  #alerts: AlertCall | undefined;
  #isAlarmWaiting = false;

  constructor(name: string, committer: Committer<GuardState>, runtime: Runtime) {
    this.#name = name;
    this.#committer = committer;
    this.#runtime = runtime;
  }

  async sendDue(): Promise<void> {
    const { outgoing } = this.#committer.state;
    const due = Map.groupBy(outgoing.dueWakes(), ({ wake }) => wake.dagId);
    const alerts = this.#alerts ? [] : outgoing.dueAlerts();
    this.#isAlarmWaiting = true;
    const calls = [...due].flatMap(([dagId, wakes]) => (this.#calls.has(dagId) ? [] : this.#wake(dagId, wakes)));
    if (alerts.length > 0) calls.push(this.#raiseInOrder(alerts));

    const waited = Promise.withResolvers<void>();
    const cancel = this.#runtime.setTimer(PATIENCE_MS, waited.resolve);
    await Promise.race([Promise.all(calls), waited.promise]);
    cancel();
    this.#isAlarmWaiting = false;

    this.#commit((state) => {
      for (const [dagId, wakes] of due) this.#setAside(state, dagId, wakes);
      if (this.#alerts) state.outgoing.alertsAside();
      this.#endCalls(state);
      state.outgoing.endSend();
    });
  }

  #commit(change: (state: GuardState) => void): void {
    try {
      this.#committer.commit(change);
    } catch (error) {
      // The calls no longer know where their wake-ups are stored. Those are sent again.
      this.#calls.clear();
      throw error;
    }
  }

  #setAside(state: GuardState, dagId: string, wakes: OwedWake[]): void {
    const call = this.#calls.get(dagId);
    if (!call || (call.taken !== undefined && !call.isAside)) return;
    call.wakes = [...(call.isAside ? call.wakes : []), ...state.outgoing.setAside(wakes)];
    call.isAside = true;
    if (hasMissedBefore(wakes)) state.noteAnswer(dagId, false);
  }

  #endCalls(state: GuardState): void {
    const { outgoing } = state;
    for (const [dagId, { calledAt, wakes, isAside, taken }] of this.#calls) {
      if (taken === undefined) continue;
      this.#calls.delete(dagId);
      if (taken === "failed") outgoing.wakesFailed(wakes, calledAt);
      else outgoing.wakesTaken(wakes, taken, isAside);
      if (taken !== "failed" || hasMissedBefore(wakes)) state.noteAnswer(dagId, taken !== "failed");
    }
    const { sent = [], hasFailed } = this.#alerts ?? {};
    if (hasFailed === undefined) return;
    this.#alerts = undefined;
    outgoing.alertsSent(sent, hasFailed);
  }

  /** An alarm that is waiting commits it with the rest. */
  #commitEnd(): void {
    if (this.#isAlarmWaiting) return;
    try {
      this.#commit((state) => {
        this.#endCalls(state);
        state.outgoing.lookAgain();
      });
    } catch (error) {
      this.#committer.logFailure("alarm_failed", error);
    }
  }

  async #wake(dagId: string, wakes: OwedWake[]): Promise<void> {
    const call: WakeCall = { calledAt: this.#runtime.now(), wakes, isAside: false };
    this.#calls.set(dagId, call);
    const instances = wakes.map(({ wake: { runId, taskId, mapIndex, token } }) => ({ runId, taskId, mapIndex, token }));
    const limitMs = backoffMs(CALL_LIMIT, Math.max(...wakes.map(({ wake }) => wake.attempts ?? 0)));
    try {
      const answer = this.#runtime.callDag(dagId, "wake", { name: this.#name, instances });
      call.taken = (await this.#within(limitMs, answer, `The wake-up of DAG "${dagId}"`)) as number;
    } catch (error) {
      call.taken = "failed";
      this.#committer.logFailure("wake_failed", error);
    }
    this.#commitEnd();
  }

  async #raiseInOrder(alerts: [key: string, alert: Alert][]): Promise<void> {
    const call: AlertCall = (this.#alerts = { sent: [] });
    try {
      for (const [key, alert] of alerts) {
        await this.#within(CALL_LIMIT.maxDelayMs, this.#runtime.callDag(SYSTEM_DAG, "raiseAlert", alert), "The alert");
        call.sent.push(key);
      }
      call.hasFailed = false;
    } catch (error) {
      call.hasFailed = true;
      this.#committer.logFailure("alert_failed", error);
    }
    this.#commitEnd();
  }

  #within(limitMs: number, answer: Promise<unknown>, what: string): unknown {
    return withinLimit(this.#runtime, answer, { limitMs, what, abort: () => {} });
  }
}
