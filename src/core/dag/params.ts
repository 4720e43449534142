// A run's params. Large ones have a row of their own, so that they are neither in memory nor written again at each step.
import { digestJson, isSameJson } from "../../engine/kernel/values/digest.ts";
import type { StoredParams } from "../../contract/spec.ts";
import { withPins } from "../../engine/kernel/values/params.ts";
import { keys } from "./keys.ts";
import type { Run, RunHeader } from "./run.ts";
import type { DagState } from "./state.ts";
import { touchHeader } from "./transition.ts";
import { INLINE_LENGTH } from "./values.ts";

export const readParams = (state: DagState, header: Pick<RunHeader, "seq" | "params">): string | undefined =>
  header.params ?? state.store.get(keys.params(header.seq));

export function describeParams(state: DagState, header: RunHeader): unknown {
  const params: unknown = JSON.parse(readParams(state, header) ?? "{}");
  return header.pinnedParams ? JSON.parse(JSON.stringify(withPins(params, header.pinnedParams))) : params;
}

function withDefaults(state: DagState, stored: StoredParams): StoredParams {
  try {
    return state.spec?.fillParams?.(stored) ?? stored;
  } catch {
    // The schema is users' code. Where it throws here, it does so for each task too, which then says why.
    return stored;
  }
}

function write(state: DagState, header: RunHeader, before: string, { json, pinned }: StoredParams): void {
  if (json !== before) header.sentParams ??= digestJson(before);
  header.pinnedParams = pinned;
  // They never move back from their row, which callbacks that are waiting may point to.
  if (json.length <= INLINE_LENGTH && before.length <= INLINE_LENGTH) header.params = json;
  else {
    header.params = undefined;
    state.store.put(keys.params(header.seq), json);
  }
}

export function writeParams(state: DagState, run: Run, sent: string): void {
  write(state, run.header, sent, withDefaults(state, { json: sent }));
  run.hasDefaults = true;
}

/** A deploy may have added a default since the run was last in memory. */
export function fillNewDefaults(state: DagState, run: Run): void {
  if (run.hasDefaults || !state.spec?.fillParams) return;
  run.hasDefaults = true;
  const stored = { json: readParams(state, run.header) ?? "{}", pinned: run.header.pinnedParams };
  const filled = withDefaults(state, stored);
  if (filled.json === stored.json && filled.pinned === stored.pinned) return;
  write(state, run.header, stored.json, filled);
  touchHeader(state, run);
}

/** Whether a trigger with these params repeats the one that made the run. */
export function hasParams(state: DagState, header: RunHeader, sent: string): boolean {
  return isSameJson(readParams(state, header) ?? "{}", sent) || header.sentParams === digestJson(sent);
}

export const digestSentParams = (state: DagState, header: RunHeader): string =>
  header.sentParams ?? digestJson(readParams(state, header) ?? "{}");
