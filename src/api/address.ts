// An event URL carries a key, so whoever chooses its host gets the key. Only an operator may move that address.
import { hasEventTask } from "../contract/spec.ts";
import { writeMarkIfUnset } from "../history/marks.ts";
import { perEnv } from "./env.ts";
import { originOf, type Scope } from "./route.ts";

/** Where this request reached Bide. */
export const baseUrlOf = ({ c, service }: Pick<Scope, "c" | "service">): string =>
  originOf(c) + service.definitions.basePath;

/** The DAGs that this isolate has told the address. */
const toldDags = perEnv(() => new Set<string>());

/**
 * Before a webhook or a trigger token starts a run, since a DAG that was just deployed may not have the address yet.
 * The request's own origin counts only in a deployment that has never had one. Never rejects.
 */
export async function ensureAddress(scope: Scope, dagId: string): Promise<void> {
  const { c, service, history } = scope;
  const [dag, told] = [service.definitions.dags.get(dagId), toldDags(c.env)];
  if (!dag || told.has(dagId) || !hasEventTask(dag.spec)) return;
  try {
    await service.callDag(dagId, "visit", { baseUrl: await history(writeMarkIfUnset, "base_url", baseUrlOf(scope)) });
    told.add(dagId);
  } catch {
    // Runs start while D1 is down. The DAG keeps the address that it has, and the next request tries again.
  }
}
