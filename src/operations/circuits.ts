import { circuitObjectName } from "../engine/kernel/names.ts";
import { Refusal } from "../engine/kernel/refusal.ts";
import type { CircuitSpec } from "../contract/spec.ts";
import type { CircuitView } from "../contract/views/guards.ts";
import { readDuration, readTime } from "./inputs.ts";
import { dagsWithTask, deliverNotices } from "./notices.ts";
import { findDag, findTask, type Service } from "./service.ts";

/** A circuit, as it is reached through one of the tasks that use it. */
export interface Circuit {
  /** Its TaskObject's. */
  name: string;
  dagId: string;
  taskId: string;
  spec: CircuitSpec;
}

export interface ReplayResult {
  runs: { dagId: string; runId: string }[];
  instances: number;
  more: boolean;
}

/** Keeps one replay well within an invocation's subrequests. */
const MOST_REPLAY_STEPS = 500;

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

function dagsOn({ definitions }: Service, { dagId, spec: { sharedKey } }: Circuit): string[] {
  return sharedKey === undefined ? [dagId] : dagsWithTask(definitions, (task) => task.circuit?.sharedKey === sharedKey);
}

const settle = (service: Service, circuit: Circuit): Promise<void> =>
  deliverNotices(service, circuit.name, dagsOn(service, circuit), { circuit: circuit.spec });

export const throughTask = (view: CircuitView, { dagId, taskId }: Circuit): CircuitView => ({ ...view, dagId, taskId });

export async function readCircuit(service: Service, circuit: Circuit): Promise<CircuitView> {
  await settle(service, circuit);
  return throughTask(await service.callTask(circuit.name, "getCircuit", { spec: circuit.spec }), circuit);
}

/** Brings history's copy of the circuit up to date. */
export async function syncCircuit(service: Service, circuit: Circuit): Promise<void> {
  await settle(service, circuit);
  await service.callTask(circuit.name, "syncHistory", null);
}

async function change(service: Service, circuit: Circuit, action: () => Promise<CircuitView>): Promise<CircuitView> {
  await settle(service, circuit);
  const view = await action();
  await service.callTask(circuit.name, "syncHistory", null);
  return throughTask(view, circuit);
}

export const resetCircuit = (service: Service, circuit: Circuit, actor: string): Promise<CircuitView> =>
  change(service, circuit, () => service.callTask(circuit.name, "resetCircuit", { spec: circuit.spec, actor }));

interface OpenRequest {
  reason?: string;
  until?: string;
  duration?: string;
}

function endOfWindow(service: Service, { dagId }: Circuit, { until, duration }: OpenRequest): number | undefined {
  if (until !== undefined && duration !== undefined) throw new Refusal("invalid", "Give until or duration, not both.");
  if (duration !== undefined) return service.now() + readDuration("duration", duration);
  if (until === undefined) return undefined;
  const untilMs = readTime("until", until, findDag(service, dagId).timezone);
  if (untilMs > service.now()) return untilMs;
  throw new Refusal("invalid", `until (${new Date(untilMs).toISOString()}) has already passed.`);
}

export async function openCircuit(
  service: Service,
  circuit: Circuit,
  request: OpenRequest,
  actor: string,
): Promise<CircuitView> {
  const untilMs = endOfWindow(service, circuit, request);
  const input = { spec: circuit.spec, reason: service.mask(request.reason), untilMs, actor };
  return change(service, circuit, () => service.callTask(circuit.name, "openCircuit", input));
}

/** Runs again what the circuit skipped. While it is half open, one of those instances becomes the probe. */
export async function replayCircuit(service: Service, circuit: Circuit, actor: string): Promise<ReplayResult> {
  if ((await readCircuit(service, circuit)).state === "open") {
    throw new Refusal(
      "conflict",
      "The circuit is open, so all that is replayed would be skipped again. Reset it first.",
    );
  }
  const result: ReplayResult = { runs: [], instances: 0, more: false };
  let steps = 0;
  for (const dagId of dagsOn(service, circuit)) {
    let cursor: string | undefined;
    do {
      if (steps === MOST_REPLAY_STEPS) return { ...result, more: true };
      const step = await service.callDag(dagId, "replay", { name: circuit.name, cursor, actor });
      result.runs.push(...step.runIds.map((runId) => ({ dagId, runId })));
      result.instances += step.instances;
      // A step that found nothing is free, or a repeated request could stop at the same place for ever.
      if (step.instances > 0) steps++;
      cursor = step.nextCursor ?? undefined;
    } while (cursor !== undefined);
  }
  return result;
}
