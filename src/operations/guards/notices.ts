import type { GuardRequest } from "../../contract/guard-protocol.ts";
import type { TaskSpec } from "../../contract/spec.ts";
import type { Definitions } from "../../define/definition.ts";
import type { Service } from "../service.ts";

export function dagsWithTask(definitions: Definitions, test: (task: TaskSpec) => boolean): string[] {
  const dags = [...definitions.dags.values()];
  return dags.filter(({ spec }) => spec.tasks.some(test)).map(({ spec }) => spec.id);
}

/**
 * Tells the TaskObject `name` of the outcomes that these DAGs have committed and it has not yet heard. Without this,
 * a client that saw a run fail could find a circuit still closed, or have its reset undone by that failure.
 */
export async function deliverNotices(
  service: Service,
  name: string,
  dagIds: string[],
  settings: Pick<GuardRequest, "circuit" | "pool">,
): Promise<void> {
  await Promise.all(
    dagIds.map(async (dagId) => {
      const batches = await service.callDag(dagId, "pendingNotices", { name });
      if (batches.length > 0) await service.callTask(name, "guard", { dagId, batches, admit: [], ...settings });
    }),
  );
}
