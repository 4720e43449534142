// DagObject and TaskObject: Cloudflare's storage and alarms around the hosts.
import { DurableObject } from "#workers";
import type { Definitions } from "../../define/definition.ts";
import type { ObjectStorage, Runtime } from "../../engine/kernel/runtime.ts";
import { objectStorage } from "../object-storage.ts";
import { cloudflareRuntime } from "../runtime.ts";
import { CodeUpdate, deployedCode, signatureOf } from "./code-update.ts";
import { claimJurisdiction, isEmpty, placeOf, requireJurisdiction } from "./jurisdiction.ts";
import { TickCheck } from "./tick-check.ts";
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
    readonly #tickCheck: TickCheck | undefined;
    #belongs = false;

    constructor(ctx: DurableObjectState, env: object) {
      super(ctx, env as Cloudflare.Env);
      const name = nameOf(ctx);
      const ownCode = (): string => signatureOf(definitions, name);
      const place = placeOf(ctx, definitions.place);
      const runtime = cloudflareRuntime(env, { place, runnerSeries: ownCode });
      this.#host = new Host(name, objectStorage(ctx.storage), runtime, definitions);
      this.#codeUpdate = new CodeUpdate(ctx, ownCode);
      const timetable = definitions.dags.get(name)?.spec.timetable;
      const update = async (): Promise<void> =>
        this.restartFor((await deployedCode(runtime, name, place)) ?? ownCode());
      this.#tickCheck = timetable && new TickCheck(timetable, update);
    }

    async call(command: never, input: string, code?: string): Promise<string> {
      if (!this.#belongs) await requireJurisdiction(this.ctx, this.env, definitions);
      this.#belongs = true;
      if (code !== undefined && this.#codeUpdate.isDueFor(code)) return OUTDATED;
      const checking = code === undefined ? this.#tickCheck?.pending() : undefined;
      if (checking) await checking;
      return answerCall(() => this.#host.call(command, JSON.parse(input) as never));
    }

    restartFor(code: string): Promise<void> {
      return this.#codeUpdate.restartFor(code);
    }

    codeOf(dagId: string): string {
      return signatureOf(definitions, dagId);
    }

    claimJurisdiction(wanted: string): Promise<string> {
      return claimJurisdiction(this.ctx, this.env, definitions, wanted);
    }

    isEmpty(): boolean {
      return isEmpty(this.ctx);
    }

    override async alarm(): Promise<void> {
      await this.#tickCheck?.pending();
      return this.#host.alarm();
    }
  };
}
