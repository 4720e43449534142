// A DAG that starts its own runs has no caller to show its object that a deploy has changed it.
import type { Definitions } from "../../define/definition.ts";
import type { Runtime } from "../../engine/kernel/runtime.ts";
import { digest } from "../../engine/kernel/values/digest.ts";
import { readMark, writeMark } from "../../history/marks.ts";
import { signatureOf } from "../objects/code-update.ts";
import { visitDags } from "./visits.ts";

/** Visits those DAGs once after any of them has changed. Each call carries the deployed code's signature. */
export async function announceGraphs(
  db: D1Database,
  runtime: Runtime,
  definitions: Definitions,
  tickMs: number,
): Promise<void> {
  const dagIds = [...definitions.dags].filter(([, { spec }]) => spec.timetable ?? spec.assets).map(([dagId]) => dagId);
  if (dagIds.length === 0) return;
  const graphs = digest(dagIds.map((dagId) => signatureOf(definitions, dagId)).join());
  const announced = await readMark(db, "graphs");
  if (announced === graphs) return;
  if (announced !== undefined) await visitDags(runtime, dagIds, { tickMs });
  await writeMark(db, "graphs", graphs);
}
