// A DagObject, less Cloudflare: it commits the rules' changes, sends their effects, and holds the calls that wait.
import type { DagCommands, InputOf, OutputOf, TriggerInput } from "../contract/commands.ts";
import type { ExchangeReply, ExchangeRequest } from "../contract/protocol.ts";
import { isRunFinished } from "../contract/states.ts";
import type { RunView } from "../contract/views/run.ts";
import type { Definitions } from "../define/definition.ts";
import { dagChanges, dagQueries } from "../engine/dag/commands.ts";
import type { Effects } from "../engine/dag/commit.ts";
import { Dag } from "../engine/dag/dag.ts";
import { noteAwaited } from "../engine/dag/delivery/dispatch.ts";
import { describeStatus, takeHistory } from "../engine/dag/read/history-batch.ts";
import { describeRun } from "../engine/dag/read/runs.ts";
import { settle } from "../engine/dag/settle.ts";
import { STANDBY_MS } from "../engine/dag/work/dispatcher.ts";
import type { ObjectStorage, Runtime } from "../engine/kernel/runtime.ts";
import { createMask } from "../engine/kernel/secrets/mask.ts";
import { Committer } from "./committer.ts";
import { handlersFor, type Handlers } from "./handlers.ts";
import { HistorySender } from "./history-sender.ts";
import { Waiters } from "./waiters.ts";

export class DagHost {
  readonly #dagId: string;
  readonly #storage: ObjectStorage;
  readonly #runtime: Runtime;
  readonly #committer: Committer<Dag>;
  readonly #history: HistorySender<Dag>;
  readonly #endings: Waiters<true>;
  readonly #pings: Waiters<true>;
  readonly #standbys: Waiters<ExchangeReply>;
  readonly #handlers: Handlers<DagCommands>;

  constructor(
    dagId: string,
    storage: ObjectStorage,
    runtime: Runtime,
    { dags, pools, settings, unmasked }: Definitions,
  ) {
    this.#dagId = dagId;
    this.#storage = storage;
    this.#runtime = runtime;
    const context = {
      dagId,
      spec: dags.get(dagId)?.spec,
      pools,
      settings,
      randomId: () => runtime.randomId(),
      mask: (text: string) => createMask(runtime.env, unmasked)(text),
      hasRunners: (lane: string) => runtime.hasRunners(lane),
      sizeBytes: () => storage.sizeBytes(),
    };
    const committer = new Committer<Dag>(dagId, storage, runtime, {
      load: (store, now) => new Dag(store, now, context),
      begin: (dag) => dag.beginCommit(),
      settle,
      send: (dag) => this.#send(dag.commit.effects),
    });
    this.#committer = committer;
    this.#history = new HistorySender(committer, storage, runtime, takeHistory);
    this.#endings = new Waiters(runtime);
    this.#pings = new Waiters(runtime);
    this.#standbys = new Waiters(runtime);
    this.#handlers = {
      ...handlersFor(dagQueries, (query: (dag: Dag) => unknown) => this.#read(query)),
      ...handlersFor(dagChanges, (change: (state: Dag) => unknown) => committer.commit(change)),
      trigger: (input) => this.#trigger(input),
      getRun: async ({ runId, waitMs }) => {
        const run = this.#describe(runId);
        if (waitMs && run.taskCounts.queued) committer.commit((dag) => noteAwaited(dag, waitMs));
        return (await this.#waitFor([run], waitMs)) ? this.#describe(runId) : run;
      },
      exchange: (request) => this.#exchange(request),
      getStatus: () => {
        // Read first, since the commit revives an overdue alarm and this is how one is noticed.
        const alarmAtMs = committer.alarmAt;
        committer.commit(() => {});
        const { runs, dispatchers } = committer.state;
        const onQueue = dispatchers.get("")?.blockingCount ?? 0;
        return { ...describeStatus(committer.state), activeRuns: runs.runningCount, onQueue, alarmAtMs };
      },
      syncHistory: () => this.#history.sync(),
      ping: (input) => this.#ping(input),
      pong: ({ id }) => {
        this.#pings.release(id, true);
        return null;
      },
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

  #read<Answer>(query: (dag: Dag) => Answer): Answer {
    const dag = this.#committer.state;
    try {
      return query(dag);
    } finally {
      dag.runs.dropCopies();
    }
  }

  #describe(runId: string): RunView {
    return this.#read((dag) => describeRun(dag, runId));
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
    return started.map(({ run, created }) => ({ run: this.#describe(run.runId), created }));
  }

  #exchange(request: ExchangeRequest): ExchangeReply | Promise<ExchangeReply> {
    if (request.runnerId !== undefined) this.#pings.release(request.runnerId, true);
    const reply = this.#committer.commit((dag) => dagChanges.exchange(dag, request));
    if (!this.#committer.state.dispatchers.get(request.lane)?.isStandingBy(request)) return reply;
    const giveUp = this.#runtime.setTimer(STANDBY_MS[request.ranOn], () => {
      this.#standbys.release(request.consumerId, reply);
      try {
        this.#committer.commit((dag) => dag.dispatchers.get(request.lane)?.giveUpStandby(request));
      } catch (error) {
        this.#committer.logFailure("standby_failed", error);
      }
    });
    return this.#standbys.wait([request.consumerId]).then((handed) => {
      giveUp();
      return handed ?? reply;
    });
  }

  async #ping({ waitMs, by }: InputOf<DagCommands["ping"]>): Promise<number | null> {
    const runtime = this.#runtime;
    if (by === "commit") {
      this.#committer.commit((dag) => dag.meta.saveLazyParts());
      return 0;
    }
    const [id, sentAt] = [runtime.randomId(), runtime.now()];
    const came = this.#pings.wait([id], waitMs).then((hasCome) => (hasCome ? runtime.now() - sentAt : null));
    await (by === "queue" ? runtime.send("", [{ type: "ping", id }]) : runtime.startRunner(this.#dagId, id, ""));
    return came;
  }

  /** Replies need no care here: the platform holds them until the commit is durable. */
  #send(effects: Effects): void {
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
      ...runners.map(({ id, lane }) => this.#runtime.startRunner(this.#dagId, id, lane)),
    ]);
  }
}
