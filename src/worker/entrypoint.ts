// The run client as a service binding, for another Worker.
import { WorkerEntrypoint } from "#workers";
import type { DagHandle } from "../define/dag/types.ts";
import type { RunClient } from "../operations/run-client.ts";

export type EntrypointClass<Dags extends readonly DagHandle[]> = new (
  ctx: ExecutionContext,
  env: object,
) => WorkerEntrypoint & RunClient<Dags>;

const methods = [
  "trigger",
  "triggerBatch",
  "getRun",
  "getTaskInstance",
  "sendEvent",
  "cancelRun",
  "updateAsset",
] satisfies (keyof RunClient)[];

export function entrypointClass<Dags extends readonly DagHandle[]>(
  client: (env: object) => RunClient<Dags>,
): EntrypointClass<Dags> {
  class BideEntrypoint extends WorkerEntrypoint {}
  for (const name of methods) {
    // Only methods on the prototype can be called over a binding.
    Object.defineProperty(BideEntrypoint.prototype, name, {
      value(this: { env: object }, ...args: unknown[]): unknown {
        return Reflect.apply(client(this.env)[name], undefined, args);
      },
    });
  }
  return BideEntrypoint as unknown as EntrypointClass<Dags>;
}
