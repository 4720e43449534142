// An object learns of a deploy only when something wakes it, so a new schedule needs one visit to set its alarm.
import type { Definitions } from "../../define/definition.ts";
import { guardsSignature } from "../../engine/dag/work/backstops.ts";
import { digest } from "../../engine/kernel/values/digest.ts";
import { deleteMark, readMark, writeMark } from "../../history/marks.ts";
import { dagStatuses } from "../../history/queries/dags.ts";

/** The deployments whose schedules this isolate has seen confirmed. */
const confirmed = new WeakSet<Definitions>();

/**
 * The DAGs whose schedule is new, changed or removed, or whose parked tasks have another circuit or pool. One stays on this list until its object has told history of
 * the change: just after a deploy, a visit can still reach the old code.
 */
export async function changedSchedules(db: D1Database, definitions: Definitions): Promise<string[]> {
  if (confirmed.has(definitions)) return [];
  const wanted = new Map<string, string>();
  for (const [dagId, { spec }] of definitions.dags) {
    if (spec.timetable) wanted.set(dagId, spec.timetable.signature);
  }
  const guardsOf = (dagId: string): string => guardsSignature(definitions.dags.get(dagId)?.spec, definitions.pools);
  const signature = digest(JSON.stringify([[...wanted], [...definitions.dags.keys()].map(guardsOf)]));
  if (signature !== (await readMark(db, "schedules"))) {
    const statuses = await dagStatuses(db);
    const changed = [...new Set([...wanted.keys(), ...statuses.keys()])].filter((dagId) => {
      const { scheduleSignature = "", guardsSignature: parkedUnder } = statuses.get(dagId) ?? {};
      return (
        (wanted.get(dagId) ?? "") !== scheduleSignature ||
        (parkedUnder !== undefined && parkedUnder !== guardsOf(dagId))
      );
    });
    if (changed.length > 0) {
      // Else a rollback would find its own signature here, and leave the objects on these schedules.
      await deleteMark(db, "schedules");
      return changed;
    }
    await writeMark(db, "schedules", signature);
  }
  confirmed.add(definitions);
  return [];
}
