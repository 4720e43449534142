import type { DagCommands, InputOf } from "../../../contract/commands.ts";
import type { StepResult, StepWait } from "../../../contract/steps.ts";
import type { Page } from "../../../contract/views/common.ts";
import type { StepView } from "../../../contract/views/steps.ts";
import { Refusal } from "../../kernel/refusal.ts";
import { iso, isoOrNull } from "../../kernel/values/text.ts";
import type { Dag } from "../dag.ts";
import { Journal } from "../storage/journal.ts";
import { requireInstance, requireRun } from "./require.ts";

const PAGE_LENGTH = 4 * 1024 * 1024;

const describeBegun = ({ name, kind, startedAt, run }: StepResult | StepWait): StepView => ({
  name,
  kind,
  state: "waiting",
  startedAt: iso(startedAt),
  endedAt: null,
  output: null,
  error: null,
  until: null,
  givesUpAt: null,
  run: run ?? null,
});

const describeResult = (result: StepResult, json: string | undefined): StepView => ({
  ...describeBegun(result),
  state: result.error ? "failed" : "success",
  endedAt: iso(result.endedAt),
  output: JSON.parse(json ?? "null"),
  error: result.error ? { name: result.error.name, message: result.error.message } : null,
});

/** A cursor is the number of the result to go on from, and how many of the waits that follow have been listed. */
function parseCursor(cursor = "0.0"): [number: number, waits: number] {
  const match = /^(\d+)\.(\d+)$/.exec(cursor);
  if (!match) throw new Refusal("invalid", "The cursor is not one that this list gave. Pass its nextCursor unchanged.");
  return [Number(match[1]), Number(match[2])];
}

/** The results in the order in which they were stored, and then the waits that are open. */
export function listSteps(dag: Dag, query: InputOf<DagCommands["listSteps"]>): Page<StepView> {
  const instance = requireInstance(requireRun(dag, query.runId), query.taskId, query.mapIndex);
  const journal = new Journal(dag, instance);
  const [first, listedWaits] = parseCursor(query.cursor);
  const items: StepView[] = [];
  let [next, length] = [first, 0];
  for (const [record, json] of journal.records(first)) {
    if (!("name" in record) || record.number < first) continue;
    if (items.length === query.limit || length > PAGE_LENGTH) return { items, nextCursor: `${record.number}.0` };
    items.push(describeResult(record, query.withoutOutputs ? undefined : json));
    if (!query.withoutOutputs) length += json?.length ?? 0;
    next = record.number + 1;
  }
  const waits = instance.state === "success" ? [] : journal.waits().sort((a, b) => a.startedAt - b.startedAt);
  const end = listedWaits + query.limit - items.length;
  for (const wait of waits.slice(listedWaits, end))
    items.push({ ...describeBegun(wait), until: isoOrNull(wait.until), givesUpAt: isoOrNull(wait.timeoutAt) });
  return { items, nextCursor: end < waits.length ? `${next}.${end}` : null };
}
