// A TaskObject, less Cloudflare. It calls out only from its alarm, so that calls between objects never nest.
import type { InputOf, OutputOf, TaskCommands } from "../contract/commands.ts";
import type { Definitions } from "../define/definition.ts";
import { guardRules, settleGuard, takeGuardHistory } from "../engine/guard/commands.ts";
import { GuardState } from "../engine/guard/state.ts";
import type { ObjectStorage, Runtime } from "../engine/kernel/runtime.ts";
import { Committer } from "./committer.ts";
import { handlersFor, type Handlers } from "./handlers.ts";
import { HistorySender } from "./history-sender.ts";
import { WakeSender } from "./wake-sender.ts";

export class TaskHost {
  readonly #committer: Committer<GuardState>;
  readonly #history: HistorySender<GuardState>;
  readonly #sender: WakeSender;
  readonly #handlers: Handlers<TaskCommands>;

  constructor(name: string, storage: ObjectStorage, runtime: Runtime, { settings }: Definitions) {
    this.#committer = new Committer<GuardState>(name, storage, runtime, {
      load: (store, now) => new GuardState(store, now, name, settings),
      settle: settleGuard,
    });
    this.#history = new HistorySender(this.#committer, storage, runtime, takeGuardHistory);
    this.#sender = new WakeSender(name, this.#committer, runtime);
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
      await this.#sender.sendDue();
    });
  }
}
