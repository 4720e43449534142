// What a scenario is written against. This file and ./cases are bundled into the Worker too, so they import no Node.
import { type Alert, type DagHandle, type DagOptions, dag, type PoolOptions, type SchedulerOptions } from "bide";
import type { DagRef, TestKit, TestRun, TestRunOptions } from "bide/testing";
import type { ExpectStatic } from "vitest";
import type { z } from "zod";
import { type Answer, Service, type Transport } from "./service.ts";

/** The variables of the Worker, and the `env` of the kit. */
export const VARS = { PARTNER_KEY: "partner-key-0f3a9c71" };

export type Run = Pick<TestRun, keyof TestRun>;

type AsInTheKit = "runs" | "status" | "pause" | "unpause" | "skippedTicks" | "circuit" | "pool" | "postEvent";

/** The part of the test kit that a real deployment can do too. */
export interface Scheduler extends Pick<TestKit, AsInTheKit | "now" | "backfill" | "backfills" | "steerBackfill"> {
  trigger(dag: DagRef, options?: TestRunOptions): Promise<Run>;
  run(dag: DagRef, runId: string): Run;
  webhook(dag: DagRef, delivery: { body: string }): Promise<Run | null>;
}

export interface World {
  bide: Scheduler;
  expect: ExpectStatic;
  /** Lets time pass until `read` gives what matches `expected`, as `toMatchObject` has it. */
  until: (read: () => unknown, expected: unknown) => Promise<void>;
  /** Kills all that is running, and starts again on the same data. Only after `stage.alone()`. */
  crash: () => Promise<void>;
}

export type Script = (world: World) => Promise<void>;

/** Scenarios by name. Each defines its DAGs on the stage, and returns what it then does and expects. */
export type Scenarios = Record<string, (stage: Stage) => Script>;

type Settings = Pick<SchedulerOptions, "leaseTimeout" | "retention">;

/** One scenario's definitions, under names that let it share a deployment with the others. */
export class Stage {
  readonly id: string;
  readonly services: Service[] = [];
  readonly dags: DagHandle[] = [];
  readonly pools: Record<string, PoolOptions> = {};
  readonly alerts: NonNullable<SchedulerOptions["alerts"]>[number][] = [];
  settings: Settings | undefined;
  readonly #transport: Transport;
  #names = 0;

  constructor(id: string, transport: Transport) {
    this.id = id;
    this.#transport = transport;
  }

  name() {
    return `${this.id}-${++this.#names}`;
  }

  dag<Schema extends z.ZodType = z.ZodUnknown>(options: DagOptions<Schema> = {}) {
    const made = dag(this.name(), options);
    this.dags.push(made);
    return made;
  }

  pool(options: PoolOptions) {
    const name = this.name();
    this.pools[name] = options;
    return name;
  }

  service(answer: Answer = () => "done") {
    const service = new Service(this.name(), answer, this.#transport);
    this.services.push(service);
    return service;
  }

  /** A service that is sent this scenario's alerts, each as its `item`. */
  alertChannel(answer?: Answer) {
    const service = this.service(answer);
    this.alerts.push((alert: Alert) => alert.dagId?.startsWith(`${this.id}-`) && service.call({ item: alert }));
    return service;
  }

  /** Gives the scenario a deployment of its own. */
  alone(settings: Settings) {
    this.settings = settings;
  }
}

export const schedulerOptions = (stages: Stage[]): SchedulerOptions => ({
  dags: stages.flatMap((stage) => stage.dags),
  pools: Object.assign({}, ...stages.map((stage) => stage.pools)),
  alerts: stages.flatMap((stage) => stage.alerts),
  ...stages[0]?.settings,
});
