// One seed of the repairs workload: the storm, then calm, with the model brought up to date before each command.
import type { DagCommands, InputOf, OutputOf } from "../../../../src/contract/commands.ts";
import { START_MS, STORM_MS } from "../../plan.ts";
import { isSame } from "../json.ts";
import { checkParams, type Params } from "../params.ts";
import { OutsideService } from "../service.ts";
import { MeaningWorld } from "../world.ts";
import { judgeUrl, noteEvent } from "./events.ts";
import { judgeFailures, judgeTypes } from "./failures.ts";
import { Keys } from "./keys.ts";
import { label, Ledger } from "./ledger.ts";
import type { Item } from "./lists.ts";
import { Operator } from "./operator.ts";
import { drawVersions, type TaskPlan } from "./plan.ts";
import { applyClear, applyMark, type Clear, type Cleared, type Mark, type Marked } from "./repairs.ts";
import { judgeSuccesses } from "./successes.ts";
import type { Execution } from "./task-code.ts";
import { defineVersion } from "./workload.ts";

const MINUTE_MS = 60_000;
/** Longer than any backoff. */
const REST_MS = 180 * MINUTE_MS;

export class RepairsWorld extends MeaningWorld {
  readonly versions = drawVersions(this.random);
  readonly operator = new Operator(this);
  readonly payments = new OutsideService<Execution>();
  /** By run and task: the list that was last fetched. */
  readonly lists = new Map<string, Item[]>();
  /** The event URLs that tasks have handed out, by their keys. */
  readonly urls = new Map<string, string>();
  /** The one that is deployed. */
  version = 0;
  readonly #executions = new Map<string, Execution[]>();
  /** By run id. A run that is deleted leaves. */
  readonly #ledgers = new Map<string, Ledger>();
  readonly #keys = new Map<Ledger, Keys>();
  #step = 0;

  nextStep(): number {
    return ++this.#step;
  }

  executionsOf(batch: string): Execution[] {
    if (!this.#executions.has(batch)) this.#executions.set(batch, []);
    return this.#executions.get(batch)!;
  }

  keysOf(ledger: Ledger): Keys {
    return this.#keys.get(ledger)!;
  }

  deployVersion(version: number, overlapMs: number): void {
    this.trace(`Version ${version} is deployed.`);
    this.version = version;
    this.deploy(defineVersion(this, version), overlapMs);
  }

  /** A deploy so far has added the task, removed it or changed its wiring. */
  wasRewired(taskId: string): boolean {
    return this.#hasChanged(taskId, ({ after, each, rule }) => [after, each, rule]);
  }

  /** A deploy so far has made it a map, or ended that, and so changed the type of its output. */
  changedForm(taskId: string): boolean {
    return this.#hasChanged(taskId, ({ each }) => each !== undefined);
  }

  #hasChanged(taskId: string, aspect: (task: TaskPlan) => unknown): boolean {
    const deployed = this.versions.slice(0, this.version + 1);
    const aspects = deployed.map((tasks) => tasks.filter(({ id }) => id === taskId).map(aspect));
    return aspects.some((each) => !isSame(each, aspects[0]));
  }

  protected async play(): Promise<{ runs: number; executions: number }> {
    this.trace(JSON.stringify({ versions: this.versions }));
    this.deployVersion(0, 0);
    this.operator.schedule();
    for (let atMs = 0; atMs < STORM_MS + 3 * MINUTE_MS; atMs += MINUTE_MS) this.later(atMs, () => this.minuteTrigger());
    await this.runUntil(START_MS + STORM_MS);
    this.faults.active = false;
    this.trace("The faults stop.");
    await this.#finish();
    await this.#rerun([...this.#ledgers.values()].filter(() => this.random.chance(0.5)));
    for (const [ledger, keys] of this.#keys) {
      judgeTypes(this, ledger);
      keys.judgePayments();
      checkParams(this, ledger.look.run.params as Params, ledger.executions);
    }
    return { runs: this.#keys.size, executions: [...this.#executions.values()].flat().length };
  }

  /** Approves whatever waits, until every run has ended. */
  async #finish(): Promise<void> {
    for (let isWaiting = true; isWaiting && this.violations.length === 0;) {
      await this.runUntil(this.clock.nowMs + REST_MS);
      isWaiting = false;
      for (const [runId, ledger] of this.#ledgers) {
        await this.#look(ledger);
        const { run, instances } = ledger.look;
        const waits = instances.filter(({ waitingOn }) => waitingOn?.kind === "event");
        for (const { taskId } of waits) this.later(0, () => this.operator.approve(runId, taskId));
        isWaiting ||= waits.length > 0;
        if (waits.length > 0 || run.endedAt !== null) continue;
        const states = instances.map((view) => `${label(view)} is ${view.state}`);
        this.violate("runs-finish", `${runId} never ends: ${states.join(", ")}.`);
      }
    }
  }

  /** Whatever was done to a run, clearing all of it in calm makes it a success on today's graph. */
  async #rerun(ledgers: Ledger[]): Promise<void> {
    for (const { look } of ledgers) this.later(0, () => this.operator.clear(look.run.runId));
    await this.#finish();
    if (this.violations.length > 0) return;
    const today = this.versions[this.version]!.map(({ id, after, each }) => [
      id,
      each ?? null,
      [...new Set([...after, each ?? []].flat())].toSorted(),
    ]);
    for (const { look, firstVersion } of ledgers) {
      const graph = look.graph.map(({ taskId, upstream, each }) => [taskId, each, upstream.toSorted()]);
      const undone = look.instances.find(({ state }) => state !== "success");
      if (undone)
        this.violate("repairs", `${look.run.runId}/${label(undone)} is ${undone.state} after a clear of all.`);
      if (!isSame(graph, today)) this.violate("repairs", `${look.run.runId} lacks today's graph after a clear of all.`);
      if (firstVersion !== this.version) this.judge("todaysGraphAdopted");
    }
  }

  async #look(ledger: Ledger): Promise<void> {
    const { runId } = ledger.look.run;
    const list = async (fold: boolean) => (await this.view("listInstances", { runId, fold, limit: 1_000 })).items;
    ledger.look = {
      run: await this.view("getRun", { runId }),
      graph: await this.view("getRunGraph", { runId }),
      instances: [...(await list(true)), ...(await list(false)).filter(({ mapIndex }) => mapIndex >= 0)],
    };
    // After one wrong result, the model no longer knows what to expect.
    if (this.violations.length > 0) return;
    judgeSuccesses(this, ledger);
    judgeFailures(this, ledger);
    this.keysOf(ledger).countItems();
  }

  protected async follow(command: string, input: unknown, perform: () => Promise<unknown>): Promise<unknown> {
    const { runId = "", key } = input as { runId?: string; key?: string };
    const ledger = this.#ledgers.get(runId);
    if (ledger) await this.#look(ledger);
    const [step, url] = [this.nextStep(), this.urls.get(key ?? "")];
    const answer = await perform().catch((refusal: unknown) => {
      if (ledger && url) judgeUrl(this, ledger, url, refusal);
      throw refusal;
    });
    if (command === "trigger") this.#noteRuns(answer as OutputOf<DagCommands["trigger"]>);
    if (!ledger) return answer;
    if (url) judgeUrl(this, ledger, url);
    if (command === "clear") applyClear(this, ledger, input as Clear, answer as Cleared, step);
    if (command === "mark") applyMark(this, ledger, input as Mark, answer as Marked, step);
    if (command === "sendEvent") {
      const { taskId, value } = input as InputOf<DagCommands["sendEvent"]>;
      noteEvent(ledger, taskId, JSON.parse(value), url);
    }
    if (command === "deleteRun") this.#ledgers.delete(runId);
    return answer;
  }

  #noteRuns(started: OutputOf<DagCommands["trigger"]>): void {
    for (const { run } of started.filter(({ created }) => created)) {
      const { batch } = run.params as { batch: string };
      const ledger = new Ledger(batch, this.executionsOf(batch), this.version, run);
      ledger.forerunners.push(...[...this.#keys.keys()].filter(({ look }) => look.run.runId === run.runId));
      const oldUrls = ledger.forerunners.flatMap(({ executions }) => executions.flatMap(({ urls }) => urls));
      for (const url of oldUrls) ledger.deadUrls.add(url);
      this.#ledgers.set(run.runId, ledger);
      this.#keys.set(ledger, new Keys(this, ledger));
    }
  }
}
