import type { OpenCircuitRequest, Replay } from "../../contract/routes/circuits.ts";
import type { Answer, Input } from "../../contract/routes/index.ts";
import type { CircuitView } from "../../contract/views/guards.ts";
import { Refusal } from "../../engine/kernel/refusal.ts";
import { clip } from "../../engine/kernel/values/text.ts";
import { listCircuitEvents } from "../../history/queries/circuits.ts";
import { findDag, requireKnownDag } from "../inputs/names.ts";
import { readDuration, readTime } from "../inputs/times.ts";
import { caughtUp, readAfter } from "../reading/fresh.ts";
import type { Scope, Service } from "../service.ts";
import { definedCircuits, pageOfCircuits } from "./circuit-list.ts";
import { type Circuit, dagsOn, findCircuit, settle, syncCircuit, throughTask } from "./circuit.ts";

/** Keeps one replay well within an invocation's subrequests. */
const MOST_REPLAY_STEPS = 500;

/** Each costs two or three calls. The rest of a DAG's circuits show as history has them, a moment later. */
const MOST_SYNCED = 50;

const circuitOf = (service: Service, { dagId, taskId, query }: Omit<Input<"getCircuit">, "body">): Circuit =>
  findCircuit(service, dagId, taskId, query.key);

export async function listCircuits(scope: Scope, { query }: Input<"listCircuits">): Promise<Answer<"listCircuits">> {
  return pageOfCircuits(scope, undefined, query);
}

export async function listDagCircuits(
  scope: Scope,
  { dagId, query }: Input<"listDagCircuits">,
): Promise<Answer<"listDagCircuits">> {
  await requireKnownDag(scope, dagId);
  const dag = scope.definitions.dags.get(dagId);
  if (!dag) return { items: [], nextCursor: null };
  const circuits = [...definedCircuits([dag]).values()].slice(0, MOST_SYNCED);
  const sync = Promise.all(circuits.map((circuit) => syncCircuit(scope, circuit))).then((all) => all.every(Boolean));
  return readAfter(scope, sync, () => pageOfCircuits(scope, dag, query));
}

export async function getCircuit(scope: Scope, input: Input<"getCircuit">): Promise<Answer<"getCircuit">> {
  const circuit = circuitOf(scope, input);
  await settle(scope, circuit);
  return throughTask(await scope.callTask(circuit.name, "getCircuit", { spec: circuit.spec }), circuit);
}

export async function listCircuitHistory(
  scope: Scope,
  input: Input<"listCircuitHistory">,
): Promise<Answer<"listCircuitHistory">> {
  const circuit = circuitOf(scope, input);
  const query = { ...input.query, name: circuit.name };
  return readAfter(scope, syncCircuit(scope, circuit), () => scope.history(listCircuitEvents, query));
}

async function change(service: Service, circuit: Circuit, action: () => Promise<CircuitView>): Promise<CircuitView> {
  await settle(service, circuit);
  const view = await action();
  // So that the list of all circuits shows the change. It stands whether or not history has caught up.
  await caughtUp(service, service.callTask(circuit.name, "syncHistory", null));
  return throughTask(view, circuit);
}

export async function resetCircuit(scope: Scope, input: Input<"resetCircuit">): Promise<Answer<"resetCircuit">> {
  const circuit = circuitOf(scope, input);
  return change(scope, circuit, () =>
    scope.callTask(circuit.name, "resetCircuit", { spec: circuit.spec, actor: scope.actor }),
  );
}

function endOfWindow(
  service: Service,
  { dagId }: Circuit,
  { until, duration }: OpenCircuitRequest,
): number | undefined {
  if (until !== undefined && duration !== undefined) throw new Refusal("invalid", "Give until or duration, not both.");
  if (duration !== undefined) return service.now() + readDuration("duration", duration);
  if (until === undefined) return undefined;
  const untilMs = readTime("until", until, findDag(service, dagId).timezone);
  if (untilMs > service.now()) return untilMs;
  throw new Refusal("invalid", `until (${new Date(untilMs).toISOString()}) has already passed.`);
}

export async function openCircuit(scope: Scope, input: Input<"openCircuit">): Promise<Answer<"openCircuit">> {
  const circuit = circuitOf(scope, input);
  const untilMs = endOfWindow(scope, circuit, input.body);
  const reason = scope.mask(input.body.reason);
  const command = { spec: circuit.spec, reason: reason && clip(reason), untilMs, actor: scope.actor };
  return change(scope, circuit, () => scope.callTask(circuit.name, "openCircuit", command));
}

/** Runs again what the circuit skipped. While it is half open, one of those instances becomes the probe. */
export async function replayCircuit(scope: Scope, input: Input<"replayCircuit">): Promise<Answer<"replayCircuit">> {
  const circuit = circuitOf(scope, input);
  const { dryRun } = input.query;
  if ((await getCircuit(scope, input)).state === "open" && !dryRun) {
    throw new Refusal(
      "conflict",
      "The circuit is open, so all that is replayed would be skipped again. Reset it first.",
    );
  }
  const result: Replay = { dagIds: dagsOn(scope, circuit), runs: [], instances: 0, more: false };
  let steps = 0;
  for (const dagId of result.dagIds) {
    let cursor: string | undefined;
    do {
      if (steps === MOST_REPLAY_STEPS) return { ...result, more: true };
      const step = await scope.callDag(dagId, "replay", { name: circuit.name, cursor, dryRun, actor: scope.actor });
      result.runs.push(...step.runIds.map((runId) => ({ dagId, runId })));
      result.instances += step.instances;
      // A step that found nothing is free, or a repeated request could stop at the same place for ever.
      if (step.instances > 0) steps++;
      cursor = step.nextCursor ?? undefined;
    } while (cursor !== undefined);
  }
  return result;
}
