// An event URL carries a key, so whoever chooses its host gets the key. Only an operator may move that address.
import { hasEventTask } from "../../contract/spec.ts";
import type { DagDefinition } from "../../define/definition.ts";
import { writeMarkIfUnset } from "../../history/marks.ts";
import { perEnv } from "../deployment/variables.ts";
import { historyTimedOut, type Scope, waitAtMost } from "../service.ts";

/** Runs start while D1 is down or hangs. */
const ADDRESS_LIMIT_MS = 1_000;

/** The DAGs that this isolate has told the address. */
const toldDags = perEnv(() => new Set<string>());

/**
 * Before a webhook or a trigger token starts a run, since a DAG that was just deployed may not have the address yet.
 * The request's own origin counts only in a deployment that has never had one. Never rejects.
 */
export async function ensureAddress(scope: Scope, { spec }: DagDefinition): Promise<void> {
  const { http } = scope;
  if (!http || toldDags(scope.env).has(spec.id) || !hasEventTask(spec)) return;
  try {
    const stored = scope.history(writeMarkIfUnset, "base_url", http.baseUrl);
    const baseUrl = await waitAtMost(scope, ADDRESS_LIMIT_MS, stored, historyTimedOut);
    await scope.callDag(spec.id, "visit", { baseUrl });
    toldDags(scope.env).add(spec.id);
  } catch {
    // The DAG keeps the address that it has, and the next request tries again.
  }
}
