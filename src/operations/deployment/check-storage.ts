import type { StorageLevel } from "../../contract/history.ts";
import { limits } from "../../contract/limits.ts";
import { gigabytes } from "../../engine/kernel/values/text.ts";
import { dagStatuses } from "../../history/queries/dags.ts";
import type { Scope } from "../service.ts";
import { failed, type Finding, ok, warning } from "./finding.ts";

const MOST_DAGS_ASKED = 30;
const MEND = "Shorten the scheduler's retention, or delete finished runs. Keep large params and outputs in R2.";

/** History only says which objects to ask: it may be behind, which is one way for an object to fill. */
export async function checkStorage(scope: Scope): Promise<Finding> {
  const known = await scope.history(dagStatuses);
  const sizeOf = (dagId: string): number => known.get(dagId)?.storageBytes ?? 0;
  const all = [...new Set([...known.keys(), ...scope.definitions.dags.keys()])];
  const largest = all.sort((a, b) => sizeOf(b) - sizeOf(a)).slice(0, MOST_DAGS_ASKED);
  await Promise.all(largest.map(async (dagId) => known.set(dagId, await scope.callDag(dagId, "getStatus", null))));

  const at = (level: StorageLevel): string =>
    all
      .filter((dagId) => known.get(dagId)?.storageLevel === level)
      .map((dagId) => `${dagId} (${gigabytes(sizeOf(dagId))})`)
      .join(", ");
  const [full, filling] = [at("full"), at("filling")];
  if (full) return failed(`These DAGs are too near their 10 GB to take new runs: ${full}.`, MEND);
  if (filling)
    return warning(`These DAGs will refuse new runs at ${gigabytes(limits.dagFullBytes)}: ${filling}.`, MEND);
  return ok(`No DAG holds more than ${Math.ceil(Math.max(1, ...largest.map(sizeOf)) / 1e6)} MB of its 10 GB.`);
}
