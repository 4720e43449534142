// A TaskObject, less Cloudflare. It calls out only from its alarm, so that calls between objects never nest.
import type { Alert } from "../contract/alert.ts";
import { backoffMs, doubling } from "../engine/kernel/time/backoff.ts";
import type { InputOf, OutputOf, TaskCommands } from "../contract/commands.ts";
import { guardRules, settleGuard, takeGuardHistory } from "../engine/guard/commands.ts";
import { GuardState, prefixes } from "../engine/guard/state.ts";
import { dueWakes, forgetSent } from "../engine/guard/wakes.ts";
import { SYSTEM_DAG } from "../engine/kernel/names.ts";
import type { ObjectStorage, Runtime } from "../engine/kernel/runtime.ts";
import { dueRange, listJson } from "../engine/kernel/store.ts";
import type { Definitions } from "../define/definition.ts";
import { Committer } from "./committer.ts";
import { handlersFor, type Handlers } from "./handlers.ts";
import { HistorySender } from "./history-sender.ts";

const RETRY = doubling(250, 10_000);
/** If the object is evicted while it sends, the alarm set for this time sends again. */
const SEND_WATCH_MS = 10_000;
const ALERTS_PER_ALARM = 20;

export class TaskHost {
  readonly #name: string;
  readonly #storage: ObjectStorage;
  readonly #runtime: Runtime;
  readonly #committer: Committer<GuardState>;
  readonly #history: HistorySender<GuardState>;
  readonly #handlers: Handlers<TaskCommands>;

  constructor(name: string, storage: ObjectStorage, runtime: Runtime, { settings }: Definitions) {
    this.#name = name;
    this.#storage = storage;
    this.#runtime = runtime;
    this.#committer = new Committer<GuardState>(name, storage, runtime, {
      load: (now) => new GuardState(storage, now, name, settings.alertChannels.length > 0),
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
      const { state } = this.#committer;
      const mayCall = state.pausedUntil <= state.now;
      if (mayCall) state.pausedUntil = state.now + SEND_WATCH_MS;
      this.#history.commitAndSendIfDue();
      if (mayCall) await this.#callOut();
    });
  }

  async #callOut(): Promise<void> {
    const { state } = this.#committer;
    const wakes = dueWakes(state);
    const alerts =
      state.alertDueAt > state.now
        ? []
        : listJson<Alert>(this.#storage, dueRange(prefixes.alert, state.now, ALERTS_PER_ALARM));
    const sent: string[] = [];

    const wakeDag = async (dagId: string, group: typeof wakes): Promise<void> => {
      const instances = group.map(([, { runId, taskId, mapIndex, token }]) => ({ runId, taskId, mapIndex, token }));
      const taken = await this.#runtime.callDag(dagId, "wake", { name: this.#name, instances });
      sent.push(...group.slice(0, taken).map(([key]) => key));
    };
    const raiseInOrder = async (): Promise<void> => {
      for (const [key, alert] of alerts) {
        await this.#runtime.callDag(SYSTEM_DAG, "raiseAlert", alert);
        sent.push(key);
      }
    };
    const byDag = Map.groupBy(wakes, ([, { dagId }]) => dagId);
    const results = await Promise.allSettled([
      ...[...byDag].map(([dagId, group]) => wakeDag(dagId, group)),
      raiseInOrder(),
    ]);
    for (const result of results)
      if (result.status === "rejected") this.#committer.logFailure("wake_failed", result.reason);

    this.#committer.commit((current) => {
      forgetSent(current, sent);
      const sentAll = sent.length === wakes.length + alerts.length;
      // A DagObject that takes some is only full, not down.
      current.failedSends = sent.length > 0 || sentAll ? 0 : current.failedSends + 1;
      current.pausedUntil = sentAll ? 0 : current.now + backoffMs(RETRY, current.failedSends);
    });
  }
}
