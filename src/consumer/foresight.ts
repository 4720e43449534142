// A circuit is asked whether it is closed at the same time as the DagObject is asked for work, not afterwards.
import type { ExchangeReply, Report } from "../contract/protocol.ts";
import type { CircuitSpec, DagSpec } from "../contract/spec.ts";
import { circuitObjectName } from "../engine/kernel/names.ts";

const MOST_ASKED = 4;
/** An answer that came this much before the work did is too old. */
const FRESH_MS = 50;

const circuitsAfter = new WeakMap<DagSpec, Map<string, [name: string, spec: CircuitSpec][]>>();

/** For each task, the circuits of what may come next: its further items, and the tasks that follow it. */
function findCircuitsAfter({ id: dagId, tasks }: DagSpec): Map<string, [string, CircuitSpec][]> {
  const found = new Map<string, [string, CircuitSpec][]>();
  for (const { id, circuit, upstream, each } of tasks) {
    if (!circuit || circuit.split) continue;
    for (const before of [
      ...upstream.map((position) => tasks[position]?.id ?? ""),
      ...(each === undefined ? [] : [id]),
    ]) {
      const list = found.get(before) ?? [];
      if (list.length < MOST_ASKED) found.set(before, [...list, [circuitObjectName(dagId, id, circuit), circuit]]);
    }
  }
  return found;
}

/** The circuits that the work after these reports is likely to have. None if a report may be what opens one. */
export function likelyCircuits(dag: DagSpec, reports: Report[]): [name: string, spec: CircuitSpec][] {
  let after = circuitsAfter.get(dag);
  if (!after) circuitsAfter.set(dag, (after = findCircuitsAfter(dag)));
  if (after.size === 0 || reports.some(({ outcome }) => outcome.type === "error")) return [];
  const succeeded = reports.filter(({ outcome }) => outcome.type === "success");
  return [...new Map(succeeded.flatMap(({ taskId }) => after.get(taskId) ?? []))].slice(0, MOST_ASKED);
}

export interface Foreseen {
  epoch: number;
  atMs: number;
}

/** Whether the answer still holds, now that the reply is there. A failure that the circuit has yet to hear may open it. */
export const stillHolds = (name: string, { atMs }: Foreseen, { notices }: ExchangeReply, now: number): boolean =>
  now - atMs <= FRESH_MS &&
  !notices.some(
    (delivery) =>
      delivery.name === name &&
      delivery.batches.some((batch) => batch.notices.some(({ verdict }) => verdict && verdict.result !== "success")),
  );
