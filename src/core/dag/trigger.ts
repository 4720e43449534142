import type { NewRun, TriggerInput } from "../../contract/commands.ts";
import { digestJson, isSameJson } from "../../engine/kernel/values/digest.ts";
import { Refusal } from "../../engine/kernel/refusal.ts";
import { readJson } from "../../engine/kernel/store.ts";
import { createRun, type RunOrigin } from "./create-run.ts";
import { keys } from "./keys.ts";
import { hasParams } from "./params.ts";
import { readHeader } from "./run-storage.ts";
import type { DagState } from "./state.ts";

export function rememberBaseUrl(state: DagState, baseUrl: string | undefined): void {
  if (baseUrl === undefined || baseUrl === state.meta.baseUrl) return;
  if (!state.spec?.tasks.some((task) => task.kind === "event")) return;
  state.meta.baseUrl = baseUrl;
  state.metaChanged = true;
}

/** The schedule's latest whole interval that ends at or before this date. */
function intervalAt({ spec }: DagState, logicalDate: number): Pick<RunOrigin, "intervalStart" | "intervalEnd"> {
  const intervalEnd = spec?.timetable?.previous(logicalDate + 1);
  return intervalEnd === undefined ? {} : { intervalStart: spec?.timetable?.previous(intervalEnd), intervalEnd };
}

/** Under the id of a deleted run, other params or another date are other work, which services must not take for a repeat. */
function keyRoundFor(state: DagState, { runId, params, logicalDateMs }: NewRun): number | undefined {
  if (!state.meta.hasDeletedRuns) return undefined;
  const deleted = readJson<{ sent: string; logicalDate: number; keyRound?: number }>(
    state.store,
    keys.seen(`deleted/${runId}`),
  );
  if (!deleted) return undefined;
  const isRepeat =
    deleted.sent === digestJson(params) && (logicalDateMs ?? deleted.logicalDate) === deleted.logicalDate;
  return isRepeat ? deleted.keyRound : state.nextId();
}

/** Returns for each run whether it is new. */
export function trigger(state: DagState, input: TriggerInput): boolean[] {
  if (!state.spec) throw new Refusal("not_found", `DAG "${state.dagId}" is not in the deployed code.`);
  const fresh = new Map<string, NewRun>();
  const created = input.runs.map((run) => {
    const [header, earlier] = [readHeader(state, run.runId), fresh.get(run.runId)];
    if (!header && !earlier) return Boolean(fresh.set(run.runId, run));
    const isRepeat = header ? hasParams(state, header, run.params) : isSameJson(earlier?.params ?? "", run.params);
    if (isRepeat || input.trigger === "webhook") return false;
    throw new Refusal("conflict", `DAG "${state.dagId}" already has a run "${run.runId}" with other params.`);
  });

  rememberBaseUrl(state, input.baseUrl);
  for (const run of fresh.values()) {
    const { runId, params, key, logicalDateMs: logicalDate = state.now } = run;
    const origin = { runId, trigger: input.trigger, triggeredBy: input.actor, logicalDate, key };
    createRun(state, { ...origin, ...intervalAt(state, logicalDate), keyRound: keyRoundFor(state, run) }, params);
  }
  return created;
}
