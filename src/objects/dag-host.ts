// A DagObject, less Cloudflare: it commits the rules' changes, sends their effects, and holds the calls that wait.
import type { DagCommands, InputOf, OutputOf, TriggerInput } from "../contract/commands.ts";
import { dagChanges, dagQueries } from "../core/dag/commands.ts";
import { describeRun } from "../core/dag/describe-run.ts";
import { STANDBY_MS } from "../core/dag/dispatch.ts";
import { describeStatus, takeHistory } from "../core/dag/history-batch.ts";
import { addJob } from "../core/dag/jobs.ts";
import { loadDag, settle } from "../core/dag/settle.ts";
import { noEffects, type DagState, type Effects } from "../core/dag/state.ts";
import type { ExchangeReply, ExchangeRequest } from "../contract/protocol.ts";
import type { ObjectStorage, Runtime } from "../engine/kernel/runtime.ts";
import { isRunFinished } from "../contract/states.ts";
import type { RunView } from "../contract/views/run.ts";
import type { Definitions } from "../define/definition.ts";
import { Committer } from "./committer.ts";
import { handlersFor, type Handlers } from "./handlers.ts";
import { HistorySender } from "./history-sender.ts";
import { Waiters } from "./waiters.ts";

export class DagHost {
  readonly #dagId: string;
  readonly #storage: ObjectStorage;
  readonly #runtime: Runtime;
  readonly #committer: Committer<DagState>;
  readonly #history: HistorySender<DagState>;
  readonly #endings: Waiters<true>;
  readonly #standbys: Waiters<ExchangeReply>;
  readonly #handlers: Handlers<DagCommands>;

  constructor(dagId: string, storage: ObjectStorage, runtime: Runtime, { dags, settings }: Definitions) {
    this.#dagId = dagId;
    this.#storage = storage;
    this.#runtime = runtime;
    const context = { dagId, spec: dags.get(dagId)?.spec, settings, randomId: () => runtime.randomId() };
    const committer = new Committer<DagState>(dagId, storage, runtime, {
      load: (now) => loadDag(storage, now, context),
      settle,
      send: (state) => this.#send(state),
    });
    this.#committer = committer;
    this.#history = new HistorySender(committer, storage, runtime, takeHistory);
    this.#endings = new Waiters(runtime);
    this.#standbys = new Waiters(runtime);
    this.#handlers = {
      ...handlersFor(dagQueries, (query: (state: DagState) => unknown) => query(committer.state)),
      ...handlersFor(dagChanges, (change: (state: DagState) => unknown) => committer.commit(change)),
      trigger: (input) => this.#trigger(input),
      getRun: async ({ runId, waitMs }) => {
        const run = describeRun(committer.state, runId);
        return (await this.#waitFor([run], waitMs)) ? describeRun(committer.state, runId) : run;
      },
      exchange: (request) => this.#exchange(request),
      getStatus: () => {
        // Read first, since the commit revives an overdue alarm and this is how one is noticed.
        const alarmAtMs = committer.alarmAt;
        committer.commit(() => {});
        return { ...describeStatus(committer.state), activeRuns: committer.state.runningCount, alarmAtMs };
      },
      syncHistory: () => this.#history.sync(),
      ping: ({ waitMs }) => this.#ping(waitMs),
    };
  }

  async call<Name extends keyof DagCommands>(
    command: Name,
    input: InputOf<DagCommands[Name]>,
  ): Promise<OutputOf<DagCommands[Name]>> {
    if (this.#committer.starting) await this.#committer.starting;
    return this.#handlers[command](input);
  }

  alarm(): Promise<void> {
    return this.#committer.alarm(() => this.#history.commitAndSendIfDue());
  }

  /** Returns whether it waited. */
  async #waitFor(runs: RunView[], waitMs: number | undefined): Promise<boolean> {
    const open = waitMs ? runs.filter((run) => !isRunFinished(run.state)).map((run) => run.runId) : [];
    if (open.length > 0) await this.#endings.wait(open, waitMs ?? 0);
    return open.length > 0;
  }

  async #trigger(input: TriggerInput): Promise<OutputOf<DagCommands["trigger"]>> {
    const started = this.#committer.commit((state) => dagChanges.trigger(state, input));
    const runs = started.map(({ run }) => run);
    if (!input.waitMs || !(await this.#waitFor(runs, input.waitMs))) return started;
    return started.map(({ run, created }) => ({ run: describeRun(this.#committer.state, run.runId), created }));
  }

  #exchange(request: ExchangeRequest): ExchangeReply | Promise<ExchangeReply> {
    const lane = this.#committer.state.lane(request.lane);
    const reply = this.#committer.commit((state) => dagChanges.exchange(state, request));
    if (lane.standby !== request) return reply;
    const giveUp = this.#runtime.setTimer(STANDBY_MS[request.ranOn], () => {
      lane.standby = undefined;
      lane.brisk = false;
      this.#standbys.release(request.consumerId, reply);
    });
    return this.#standbys.wait([request.consumerId]).then((handed) => {
      giveUp();
      return handed ?? reply;
    });
  }

  async #ping(waitMs: number): Promise<number | null> {
    const id = this.#runtime.randomId();
    const sentAt = this.#runtime.now();
    this.#committer.commit((state) => addJob(state, { type: "ping", id }));
    return (await this.#endings.wait([id], waitMs)) ? this.#runtime.now() - sentAt : null;
  }

  /** Replies need no care here: the platform holds them until the commit is durable. */
  #send(state: DagState): void {
    const { effects } = state;
    state.effects = noEffects();
    for (const { consumerId, reply } of effects.handoffs) this.#standbys.release(consumerId, reply);
    for (const id of effects.ended) this.#endings.release(id, true);
    for (const { event, fields } of effects.warnings)
      this.#runtime.log("warn", event, { dagId: this.#dagId, ...fields });
    if (effects.tickets.length + effects.runners.length === 0) return;
    // The alarm is already set: if this fails, or we are evicted in between, we wake and send again.
    this.#callConsumers(effects).catch((error: unknown) => this.#committer.logFailure("dispatch_failed", error));
  }

  async #callConsumers({ tickets, runners }: Effects): Promise<void> {
    await this.#storage.sync();
    await Promise.all([
      ...[...Map.groupBy(tickets, (ticket) => ticket.lane)].map(([lane, batch]) => this.#runtime.send(lane, batch)),
      ...runners.map((id) => this.#runtime.startRunner(this.#dagId, id)),
    ]);
  }
}
