import type { NewRun, TriggerInput } from "../commands.ts";
import { Refusal } from "../refusal.ts";
import { createRun } from "./create-run.ts";
import { isSameJson } from "./events.ts";
import { readHeader } from "./run-storage.ts";
import type { DagState } from "./state.ts";
import { readParams } from "./values.ts";

export function rememberBaseUrl(state: DagState, baseUrl: string | undefined): void {
  if (baseUrl === undefined || baseUrl === state.meta.baseUrl) return;
  if (!state.spec?.tasks.some((task) => task.kind === "event")) return;
  state.meta.baseUrl = baseUrl;
  state.metaChanged = true;
}

/** Returns for each run whether it is new. */
export function trigger(state: DagState, input: TriggerInput): boolean[] {
  if (!state.spec) throw new Refusal("not_found", `DAG "${state.dagId}" is not in the deployed code.`);
  const fresh = new Map<string, NewRun>();
  const created = input.runs.map((run) => {
    const header = readHeader(state, run.runId);
    const known = header ? readParams(state, header) : fresh.get(run.runId)?.params;
    if (known === undefined) fresh.set(run.runId, run);
    else if (input.trigger !== "webhook" && !isSameJson(known, run.params)) {
      throw new Refusal("conflict", `DAG "${state.dagId}" already has a run "${run.runId}" with other params.`);
    }
    return known === undefined;
  });

  rememberBaseUrl(state, input.baseUrl);
  for (const { runId, params, key, logicalDateMs = state.now } of fresh.values()) {
    createRun(
      state,
      { runId, trigger: input.trigger, triggeredBy: input.actor, logicalDate: logicalDateMs, key },
      params,
    );
  }
  return created;
}
