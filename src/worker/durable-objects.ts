// The three Durable Object classes: Cloudflare's storage and alarms around the hosts.
import { DurableObject } from "#workers";
import { consumeAsRunner } from "../consumer/consume.ts";
import type { ObjectStorage, Runtime } from "../engine/kernel/runtime.ts";
import type { Definitions } from "../define/definition.ts";
import { DagHost } from "../objects/dag-host.ts";
import { TaskHost } from "../objects/task-host.ts";
import { objectStorage } from "./object-storage.ts";
import { cloudflareRuntime, consumerRuntime } from "./runtime.ts";
import { answerCall } from "./wire.ts";

export type ObjectClass = new (ctx: DurableObjectState, env: object) => DurableObject;

interface Host {
  call(command: never, input: never): Promise<unknown>;
  alarm(): Promise<void>;
}

type HostClass = new (name: string, storage: ObjectStorage, runtime: Runtime, definitions: Definitions) => Host;

function hostClass(Host: HostClass, definitions: Definitions): ObjectClass {
  return class extends DurableObject {
    readonly #host: Host;

    constructor(ctx: DurableObjectState, env: object) {
      super(ctx, env as Cloudflare.Env);
      this.#host = new Host(ctx.id.name ?? "", objectStorage(ctx.storage), cloudflareRuntime(env), definitions);
    }

    call(command: never, input: string): Promise<string> {
      return answerCall(() => this.#host.call(command, JSON.parse(input) as never));
    }

    override alarm(): Promise<void> {
      return this.#host.alarm();
    }
  };
}

function runnerClass(definitions: Definitions): ObjectClass {
  return class extends DurableObject {
    constructor(ctx: DurableObjectState, env: object) {
      super(ctx, env as Cloudflare.Env);
    }

    /** Only sets the alarm, so that the runner's calls back to the DagObject start a chain of their own. */
    start(): Promise<void> {
      return this.ctx.storage.setAlarm(Date.now() + 1);
    }

    /** Its name says what it works for, so it stores nothing. One of format 1 has no name, and stored that. */
    override async alarm(): Promise<void> {
      if (this.ctx.id.name === undefined) return this.ctx.storage.deleteAll();
      const [dagId = "", runnerId = "", lane = ""] = this.ctx.id.name.split("/");
      await consumeAsRunner(dagId, runnerId, lane, consumerRuntime(this.env), definitions);
    }
  };
}

export interface ObjectClasses {
  DagObject: ObjectClass;
  TaskObject: ObjectClass;
  RunnerObject: ObjectClass;
}

export const objectClasses = (definitions: Definitions): ObjectClasses => ({
  DagObject: hostClass(DagHost, definitions),
  TaskObject: hostClass(TaskHost, definitions),
  RunnerObject: runnerClass(definitions),
});
