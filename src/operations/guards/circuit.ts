// Finding a circuit, and bringing it up to date.
import type { CircuitSpec } from "../../contract/spec.ts";
import type { CircuitView } from "../../contract/views/guards.ts";
import { circuitObjectName } from "../../engine/kernel/names.ts";
import { Refusal } from "../../engine/kernel/refusal.ts";
import { findDag, findTask } from "../inputs/names.ts";
import type { Service } from "../service.ts";
import { dagsWithTask, deliverNotices } from "./notices.ts";

/** A circuit, as it is reached through one of the tasks that use it. */
export interface Circuit {
  /** Its TaskObject's. */
  name: string;
  dagId: string;
  taskId: string;
  spec: CircuitSpec;
}

export function findCircuit(service: Service, dagId: string, taskId: string, givenKey?: string): Circuit {
  const key = givenKey?.toWellFormed();
  const spec = findTask(findDag(service, dagId), taskId).spec.circuit;
  const task = `Task "${taskId}" of DAG "${dagId}"`;
  if (!spec) throw new Refusal("not_found", `${task} has no circuit. Give it the option circuitBreaker.`);
  if (spec.split && key === undefined) {
    throw new Refusal("invalid", `${task} has one circuit for each key. Say which with ?key=.`);
  }
  if (!spec.split && key !== undefined && key !== spec.sharedKey) {
    throw new Refusal("invalid", `${task} has a single circuit. Leave the key out.`);
  }
  return { name: circuitObjectName(dagId, taskId, spec, key), dagId, taskId, spec };
}

export function dagsOn({ definitions }: Service, { dagId, spec: { sharedKey } }: Circuit): string[] {
  return sharedKey === undefined ? [dagId] : dagsWithTask(definitions, (task) => task.circuit?.sharedKey === sharedKey);
}

export const settle = (service: Service, circuit: Circuit): Promise<void> =>
  deliverNotices(service, circuit.name, dagsOn(service, circuit), { circuit: circuit.spec });

export const throughTask = (view: CircuitView, { dagId, taskId }: Circuit): CircuitView => ({ ...view, dagId, taskId });

/** Returns whether history's copy of the circuit is up to date. */
export async function syncCircuit(service: Service, circuit: Circuit): Promise<boolean> {
  await settle(service, circuit);
  return service.callTask(circuit.name, "syncHistory", null);
}
