// During a deploy, a Worker's code can be newer or older than that of the object which gave it a lease.
import type { Lease, LeasedRun } from "../../contract/protocol.ts";
import type { DagDefinition, TaskDefinition } from "../../define/definition.ts";
import { fromParams } from "../kept-values.ts";

function findsNewDefault({ spec }: DagDefinition, { params: json, pinnedParams: pinned }: LeasedRun): boolean {
  try {
    const filled = spec.fillParams?.({ json, pinned });
    return filled !== undefined && (filled.json !== json || filled.pinned !== pinned);
  } catch {
    // The object could not fill them in either, so there is nothing to wait for.
    return false;
  }
}

/** False if this code expects other inputs, or would fill in a default that the run's other tasks never see. */
export function fitsLease(dag: DagDefinition, task: TaskDefinition, lease: Lease): boolean {
  if (task.spec.wiring !== lease.wiring || !(task.run || lease.whenOnly)) return false;
  return !dag.spec.fillParams || !fromParams(lease.run, dag, "lacks a default", () => findsNewDefault(dag, lease.run));
}
