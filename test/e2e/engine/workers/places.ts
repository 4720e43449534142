// Local workerd has no jurisdictions. With `hasJurisdictions`, each is a set of names of its own, as on Cloudflare.
import { env } from "cloudflare:workers";
import { createScheduler, createTaskWorker, dag, type SchedulerOptions } from "bide";
import type { Bindings } from "../../../../src/worker/runtime.ts";
import { run, settings } from "./outside.ts";

export interface Settings extends Pick<SchedulerOptions, "locationHint" | "jurisdiction"> {
  hasJurisdictions?: boolean;
  isTaskWorker?: boolean;
}

const { hasJurisdictions, isTaskWorker, ...place } = settings<Settings>();
const { BIDE_DAG } = env as unknown as Bindings;
const namespaces = Object.getPrototypeOf(BIDE_DAG) as DurableObjectNamespace;
const getByName = Reflect.get(namespaces, "getByName");

namespaces.getByName = function (name, options) {
  console.log(`reached ${name} near ${options?.locationHint}`);
  return getByName.call(this, name, options);
};
if (hasJurisdictions) {
  namespaces.jurisdiction = function (jurisdiction) {
    const inside: Partial<DurableObjectNamespace> = {
      getByName: (name, options) => this.getByName(`${jurisdiction}:${name}`, options),
    };
    return inside as DurableObjectNamespace;
  };
}

const guarded = dag("guarded");
guarded.task("here", { circuitBreaker: { maxFailures: 3 }, run });
const routed = dag("routed");
routed.task("there", { queue: "OTHER_QUEUE", circuitBreaker: { maxFailures: 3 }, run });
const dags = [guarded, routed];

const scheduler = createScheduler({ dags, maxRunners: 0, ...place });

const placed = (Base: typeof scheduler.DagObject): typeof Base =>
  class extends Base {
    constructor(ctx: DurableObjectState, bindings: object) {
      const [, jurisdiction, name] = /^(?:(\w+):)?(.*)$/.exec(ctx.id.name ?? "") ?? [];
      Object.defineProperty(ctx, "id", { value: { name, jurisdiction } });
      super(ctx, bindings);
    }

    erase() {
      return this.ctx.storage.deleteAll();
    }
  };

export const DagObject = placed(scheduler.DagObject);
export const TaskObject = placed(scheduler.TaskObject);
export const { RunnerObject } = scheduler;

export default isTaskWorker
  ? createTaskWorker({ dags })
  : {
      ...scheduler,
      async fetch(request: Request, bindings: object, ctx: ExecutionContext) {
        if (!request.url.endsWith("/register")) return scheduler.fetch(request, bindings, ctx);
        await (BIDE_DAG.getByName("$jurisdiction") as unknown as { erase(): Promise<void> }).erase();
        return new Response();
      },
    };
