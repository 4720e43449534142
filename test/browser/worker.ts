import { createScheduler } from "bide";
import { options } from "./dags.ts";

// Under a path, where an address that forgets the mount is found out. The screenshots' Worker is at the root.
const scheduler = createScheduler({ ...options, basePath: "/ops/bide" });

let isD1Down = false;
const wrapped = new WeakMap<object, object>();

/** The Worker's D1 fails from a request for /d1/down until one for /d1/up. */
function withOutages<Env extends object>(env: Env): Env {
  const { BIDE_DB } = env as { BIDE_DB: D1Database };
  const db = () => {
    if (isD1Down) throw new Error("D1_ERROR: Network connection lost.");
    return BIDE_DB;
  };
  const prepare = (query: string) => db().prepare(query);
  const batch = async (statements: D1PreparedStatement[]) => db().batch(statements);
  if (!wrapped.has(env)) wrapped.set(env, { ...env, BIDE_DB: { prepare, batch } });
  return wrapped.get(env) as Env;
}

export class DagObject extends scheduler.DagObject {
  constructor(ctx: DurableObjectState, env: object) {
    super(ctx, withOutages(env));
  }
}

export class TaskObject extends scheduler.TaskObject {
  constructor(ctx: DurableObjectState, env: object) {
    super(ctx, withOutages(env));
  }
}

export const { RunnerObject } = scheduler;

export default {
  ...scheduler,
  fetch(...[request, env, ctx]: Parameters<typeof scheduler.fetch>) {
    const { pathname } = new URL(request.url);
    if (!pathname.startsWith("/d1/")) return scheduler.fetch(request, withOutages(env), ctx);
    isD1Down = pathname === "/d1/down";
    return new Response(null, { status: 204 });
  },
};
