import type { NewRun, TriggerInput } from "../../../contract/commands.ts";
import { Refusal } from "../../kernel/refusal.ts";
import { digestJson, isSameJson } from "../../kernel/values/digest.ts";
import { iso } from "../../kernel/values/text.ts";
import type { Dag } from "../dag.ts";
import { deletedId, type DeletedRun } from "../runs/removal.ts";
import { listByDate } from "../waits/past.ts";
import { createRun, draftRun, type Draft, type RunOrigin } from "./create-run.ts";
import { requireSpace } from "./space.ts";

export function rememberBaseUrl({ spec, standing }: Dag, baseUrl: string | undefined): void {
  if (baseUrl !== undefined && baseUrl !== standing.baseUrl && spec) standing.noteBaseUrl(baseUrl);
}

/** The schedule's latest whole interval that ends at or before this date. */
function intervalAt({ spec }: Dag, logicalDate: number): Pick<RunOrigin, "intervalStart" | "intervalEnd"> {
  const intervalEnd = spec?.timetable?.previous(logicalDate + 1);
  return intervalEnd === undefined ? {} : { intervalStart: spec?.timetable?.previous(intervalEnd), intervalEnd };
}

/** Under the id of a deleted run, other params or another date are other work, which services must not take for a repeat. */
function keyRoundFor(dag: Dag, { runId, params, logicalDateMs }: NewRun): number | undefined {
  const text = dag.standing.hasDeletedRuns ? dag.retention.recall(deletedId(runId)) : undefined;
  if (text === undefined) return undefined;
  const { sent, logicalDate, keyRound } = JSON.parse(text) as DeletedRun;
  return sent === digestJson(params) && (logicalDateMs ?? logicalDate) === logicalDate ? keyRound : dag.nextId();
}

type Asked = Pick<RunOrigin, "trigger" | "triggeredBy" | "calledBy">;

/** Whoever asks for a run is told at once if its traits cannot be worked out. */
function draftNamedRun(dag: Dag, run: NewRun, asked: Asked): Draft {
  const { runId, params, key, labels, runAtMs: runAt } = run;
  const logicalDate = run.logicalDateMs ?? Math.max(dag.now, runAt ?? 0);
  const dates = { logicalDate, runAt, ...intervalAt(dag, logicalDate) };
  const draft = draftRun(dag, { runId, ...asked, ...dates, key, labels, keyRound: keyRoundFor(dag, run) }, params);
  if (draft.origin.traitsFault !== undefined) throw new Refusal("invalid", draft.origin.traitsFault);
  return draft;
}

function createNamedRun(dag: Dag, draft: Draft): void {
  const run = createRun(dag, draft);
  // So that `waitForRun` finds it, and a later run that depends on it.
  listByDate(dag, run, dag.dependsOnPast || run.header.logicalDate !== dag.now);
}

/** For a run whose id is free. */
export const startNamedRun = (dag: Dag, run: NewRun, asked: Asked): void =>
  createNamedRun(dag, draftNamedRun(dag, run, asked));

/** Returns for each run whether it is new. */
export function trigger(dag: Dag, input: TriggerInput): boolean[] {
  if (!dag.spec) throw new Refusal("not_found", `DAG "${dag.id}" is not in the deployed code.`);
  const fresh = new Map<string, NewRun>();
  const created = input.runs.map((run) => {
    const [header, earlier] = [dag.runs.header(run.runId), fresh.get(run.runId)];
    if (!header && !earlier) return Boolean(fresh.set(run.runId, run));
    if (input.trigger === "webhook") return false;
    const sameParams = header ? dag.params.areSame(header, run.params) : isSameJson(earlier?.params ?? "", run.params);
    const date = header?.logicalDate ?? earlier?.logicalDateMs ?? dag.now;
    if (sameParams && (run.logicalDateMs ?? date) === date) return false;
    const difference = sameParams ? `the logical date ${iso(date)}` : "other params";
    throw new Refusal(
      "conflict",
      `DAG "${dag.id}" already has a run "${run.runId}" with ${difference}. Give the new run another id.`,
    );
  });
  if (fresh.size > 0) requireSpace(dag);
  const asked = { trigger: input.trigger, triggeredBy: input.actor };
  const drafts = [...fresh.values()].map((run) => {
    try {
      return draftNamedRun(dag, run, asked);
    } catch (error) {
      if (!(error instanceof Refusal) || input.runs.length === 1) throw error;
      throw new Refusal(error.kind, `runs[${input.runs.indexOf(run)}]: ${error.message}`);
    }
  });

  rememberBaseUrl(dag, input.baseUrl);
  for (const draft of drafts) createNamedRun(dag, draft);
  return created;
}
