// RunnerObject: a consumer's loop, run from an alarm.
import { DurableObject } from "#workers";
import { consumeAsRunner } from "../../consumer/consume.ts";
import type { Definitions } from "../../define/definition.ts";
import { consumerRuntime } from "../runtime.ts";
import type { ObjectClass } from "./host-classes.ts";
import { placeOf } from "./jurisdiction.ts";

export function runnerClass(definitions: Definitions): ObjectClass {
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
      const runtime = consumerRuntime(this.env, { place: placeOf(this.ctx, definitions.place) });
      await consumeAsRunner(dagId, runnerId, lane, runtime, definitions);
    }
  };
}
