// A TaskObject, less Cloudflare. It calls out only from its alarm, so that calls between objects never nest.
import type { Alert } from "../contract/alert.ts";
import type { InputOf, OutputOf, TaskCommands } from "../contract/commands.ts";
import type { Definitions } from "../define/definition.ts";
import { guardRules, settleGuard, takeGuardHistory } from "../engine/guard/commands.ts";
import type { OwedWake } from "../engine/guard/outgoing.ts";
import { GuardState } from "../engine/guard/state.ts";
import { SYSTEM_DAG } from "../engine/kernel/names.ts";
import type { ObjectStorage, Runtime } from "../engine/kernel/runtime.ts";
import { backoffMs, doubling } from "../engine/kernel/time/backoff.ts";
import { withinLimit } from "../engine/kernel/time/time-limit.ts";
import { Committer } from "./committer.ts";
import { handlersFor, type Handlers } from "./handlers.ts";
import { HistorySender } from "./history-sender.ts";

/** How long one DagObject may keep the others' next wake-ups waiting. It doubles for one that keeps missing it. */
const CALL_LIMIT = doubling(500, 8_000);

export class TaskHost {
  readonly #name: string;
  readonly #runtime: Runtime;
  readonly #committer: Committer<GuardState>;
  readonly #history: HistorySender<GuardState>;
  readonly #handlers: Handlers<TaskCommands>;

  constructor(name: string, storage: ObjectStorage, runtime: Runtime, { settings }: Definitions) {
    this.#name = name;
    this.#runtime = runtime;
    this.#committer = new Committer<GuardState>(name, storage, runtime, {
      load: (store, now) => new GuardState(store, now, name, settings),
      settle: settleGuard,
    });
    this.#history = new HistorySender(this.#committer, storage, runtime, takeGuardHistory);
    this.#handlers = {
      ...handlersFor(guardRules, (rule: (state: GuardState) => unknown) => this.#committer.commit(rule)),
      syncHistory: () => this.#history.sync(),
    };
  }

  async call<Name extends keyof TaskCommands>(
    command: Name,
    input: InputOf<TaskCommands[Name]>,
  ): Promise<OutputOf<TaskCommands[Name]>> {
    if (this.#committer.starting) await this.#committer.starting;
    return this.#handlers[command](input);
  }

  alarm(): Promise<void> {
    return this.#committer.alarm(async () => {
      void this.#history.commitAndSendIfDue(({ outgoing }) => outgoing.beginSend());
      const { outgoing } = this.#committer.state;
      const sent: string[] = [];
      const byDag = Map.groupBy(outgoing.dueWakes(), ({ wake }) => wake.dagId);
      const [alertsFailed, ...failed] = await Promise.all([
        this.#raiseInOrder(outgoing.dueAlerts(), sent),
        ...[...byDag].map(([dagId, wakes]) => this.#wake(dagId, wakes, sent)),
      ]);
      this.#committer.commit((state) => {
        state.outgoing.endSend(sent, failed.flat(), alertsFailed);
        // One miss is usual, as at a deploy, and costs a DAG nothing.
        for (const [at, dagId] of [...byDag.keys()].entries()) {
          state.noteAnswer(dagId, !failed[at]?.some(({ wake }) => wake.attempts));
        }
      });
    });
  }

  /** Returns the wake-ups that have failed. */
  async #wake(dagId: string, wakes: OwedWake[], sent: string[]): Promise<OwedWake[]> {
    const instances = wakes.map(({ wake: { runId, taskId, mapIndex, token } }) => ({ runId, taskId, mapIndex, token }));
    const limitMs = backoffMs(CALL_LIMIT, Math.max(...wakes.map(({ wake }) => wake.attempts ?? 0)));
    try {
      const call = this.#runtime.callDag(dagId, "wake", { name: this.#name, instances });
      const taken = await withinLimit(this.#runtime, call, {
        limitMs,
        what: `The wake-up of DAG "${dagId}"`,
        abort: () => {},
      });
      sent.push(...wakes.slice(0, taken as number).map(({ key }) => key));
      return [];
    } catch (error) {
      this.#committer.logFailure("wake_failed", error);
      return wakes;
    }
  }

  /** Returns whether one has failed. */
  async #raiseInOrder(alerts: [key: string, alert: Alert][], sent: string[]): Promise<boolean> {
    try {
      for (const [key, alert] of alerts) {
        await this.#runtime.callDag(SYSTEM_DAG, "raiseAlert", alert);
        sent.push(key);
      }
      return false;
    } catch (error) {
      this.#committer.logFailure("alert_failed", error);
      return true;
    }
  }
}
