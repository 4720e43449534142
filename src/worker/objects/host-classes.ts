// DagObject and TaskObject: Cloudflare's storage and alarms around the hosts.
import { DurableObject } from "#workers";
import type { Definitions } from "../../define/definition.ts";
import type { ObjectStorage, Runtime } from "../../engine/kernel/runtime.ts";
import { objectStorage } from "../object-storage.ts";
import { cloudflareRuntime } from "../runtime.ts";
import { CodeUpdate, signatureOf } from "./code-update.ts";
import { claimJurisdiction, isEmpty, placeOf, requireJurisdiction } from "./jurisdiction.ts";
import { answerCall, OUTDATED } from "./wire.ts";

export type ObjectClass = new (ctx: DurableObjectState, env: object) => DurableObject;

interface Host {
  call(command: never, input: never): Promise<unknown>;
  alarm(): Promise<void>;
}

type HostClass = new (name: string, storage: ObjectStorage, runtime: Runtime, definitions: Definitions) => Host;

function nameOf({ id }: DurableObjectState): string {
  if (id.name !== undefined) return id.name;
  throw new Error(
    `The object ${id.toString()} was reached without its name, so it cannot tell which DAG or task it serves. Reach it with getByName and a name of at most 1,024 bytes.`,
  );
}

export function hostClass(Host: HostClass, definitions: Definitions): ObjectClass {
  return class extends DurableObject {
    readonly #host: Host;
    readonly #codeUpdate: CodeUpdate;
    #belongs = false;

    constructor(ctx: DurableObjectState, env: object) {
      super(ctx, env as Cloudflare.Env);
      const name = nameOf(ctx);
      const ownCode = (): string => signatureOf(definitions, name);
      const runtime = cloudflareRuntime(env, { place: placeOf(ctx, definitions.place), runnerSeries: ownCode });
      this.#host = new Host(name, objectStorage(ctx.storage), runtime, definitions);
      this.#codeUpdate = new CodeUpdate(ctx, ownCode);
    }

    async call(command: never, input: string, code?: string): Promise<string> {
      if (!this.#belongs) await requireJurisdiction(this.ctx, this.env, definitions);
      this.#belongs = true;
      if (code !== undefined && this.#codeUpdate.isDueFor(code)) return OUTDATED;
      return answerCall(() => this.#host.call(command, JSON.parse(input) as never));
    }

    restartFor(code: string): Promise<void> {
      return this.#codeUpdate.restartFor(code);
    }

    claimJurisdiction(wanted: string): Promise<string> {
      return claimJurisdiction(this.ctx, this.env, definitions, wanted);
    }

    isEmpty(): boolean {
      return isEmpty(this.ctx);
    }

    override alarm(): Promise<void> {
      return this.#host.alarm();
    }
  };
}
