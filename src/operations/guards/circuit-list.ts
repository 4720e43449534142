// History knows only the circuits that have changed, and the code only those that are not split by key. A list is both.
import type { CircuitState } from "../../contract/states.ts";
import type { Page } from "../../contract/views/common.ts";
import type { CircuitView } from "../../contract/views/guards.ts";
import type { DagDefinition, Definitions } from "../../define/definition.ts";
import { describeCircuit } from "../../engine/guard/circuit-view.ts";
import { circuitObjectName, circuitOwner } from "../../engine/kernel/names.ts";
import { circuitsNamed, listCircuits, openCircuitNames, type StoredCircuit } from "../../history/queries/circuits.ts";
import type { PageQuery } from "../../history/queries/keyset.ts";
import { nameAfter, pageOfNames } from "../reading/paging.ts";
import type { Service } from "../service.ts";
import { type Circuit, throughTask } from "./circuit.ts";

const LIST = "circuits";

/** By name, in the order of definition. A shared circuit comes once, under the first task that uses it. */
export function definedCircuits(dags: Iterable<DagDefinition>): Map<string, Circuit> {
  const circuits = new Map<string, Circuit>();
  for (const { spec: dag } of dags) {
    for (const { id: taskId, circuit: spec } of dag.tasks) {
      if (!spec || spec.split) continue;
      const name = circuitObjectName(dag.id, taskId, spec);
      if (!circuits.has(name)) circuits.set(name, { name, dagId: dag.id, taskId, spec });
    }
  }
  return circuits;
}

function splitCircuit(definitions: Definitions, name: string): Circuit | undefined {
  const { dagId, taskId, key } = circuitOwner(name);
  if (dagId === null || taskId === null || key === null) return undefined;
  const spec = definitions.dags.get(dagId)?.tasks.get(taskId)?.spec.circuit;
  return spec?.split ? { name, dagId, taskId, spec } : undefined;
}

function viewOf(circuit: Circuit, stored: StoredCircuit["snapshot"] | undefined, nowMs: number): CircuitView {
  const snapshot = { failuresMs: [], waiting: 0, ...stored, spec: circuit.spec };
  return throughTask(describeCircuit(circuit.name, snapshot, nowMs), circuit);
}

/** One of every task that has any, and more up to `length`: one task's many keys must not hide another task. */
export async function sampleOpenCircuits(
  service: Service,
  length: number,
): Promise<{ circuits: CircuitView[]; total: number }> {
  const { definitions, history } = service;
  const defined = definedCircuits(definitions.dags.values());
  const names = await history(openCircuitNames);
  const open = names.flatMap((name) => defined.get(name) ?? splitCircuit(definitions, name) ?? []);
  const byTask = Map.groupBy(open, ({ dagId, taskId }) => `${dagId}/${taskId}`);
  const firsts = new Set([...byTask.values()].map(([first]) => first));
  let room = length - firsts.size;
  const shown = open.filter((circuit) => firsts.has(circuit) || room-- > 0);
  const rows = await history(
    circuitsNamed,
    shown.map(({ name }) => name),
  );
  const snapshots = new Map(rows.map(({ name, snapshot }) => [name, snapshot]));
  const views = shown.map((circuit) => viewOf(circuit, snapshots.get(circuit.name), service.now()));
  return { circuits: views.filter(({ state }) => state !== "closed"), total: open.length };
}

/** Leaves out the circuits that the code no longer has, so a page can be shorter than `limit`. */
export async function pageOfCircuits(
  service: Service,
  dag: DagDefinition | undefined,
  { state: states, search = "", ...page }: PageQuery & { state?: CircuitState[]; search?: string },
): Promise<Page<CircuitView>> {
  const { definitions, history } = service;
  const nowMs = service.now();
  const defined = definedCircuits(dag ? [dag] : definitions.dags.values());
  const stored = await history(listCircuits, { ...page, dagId: dag?.spec.id, states, search, nowMs });

  // The names up to where history's page ends: past that, history has more to put between them.
  const after = nameAfter(LIST, page.cursor);
  const last = stored.nextCursor === null ? undefined : stored.items.at(-1)?.name;
  const inRange = [...defined.keys()].filter((name) => name > after && (last === undefined || name <= last));
  const rows = [...stored.items, ...(await history(circuitsNamed, inRange))];
  const snapshots = new Map(rows.map(({ name, snapshot }) => [name, snapshot]));

  const views = new Map<string, CircuitView>();
  for (const name of new Set([...inRange, ...snapshots.keys()])) {
    const circuit = defined.get(name) ?? splitCircuit(definitions, name);
    if (!circuit || !name.toLowerCase().includes(search.toLowerCase())) continue;
    const view = viewOf(circuit, snapshots.get(name), nowMs);
    if (!states || states.includes(view.state)) views.set(name, view);
  }
  const names = pageOfNames(LIST, views.keys(), page);
  return {
    items: names.items.flatMap((name) => views.get(name) ?? []),
    nextCursor: names.nextCursor ?? stored.nextCursor,
  };
}
