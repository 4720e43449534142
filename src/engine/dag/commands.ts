// The rule behind each call that a DagObject answers from its state alone.
import type { DagCommands, InputOf, OutputOf, RunChange } from "../../contract/commands.ts";
import type { InstanceRef } from "../../contract/views/instance.ts";
import { getBackfill, listBackfills, startBackfill, steerBackfill } from "./backfills/requests.ts";
import type { Dag } from "./dag.ts";
import { sendAlert } from "./delivery/alerts.ts";
import { noteAwaited } from "./delivery/dispatch.ts";
import { exchange } from "./delivery/exchange.ts";
import { describeGraph } from "./read/graph.ts";
import { describeStatus } from "./read/history-batch.ts";
import { getInstance, listInstances } from "./read/instances.ts";
import { getProgress } from "./read/progress.ts";
import { requireRun } from "./read/require.ts";
import { describeRun } from "./read/runs.ts";
import { listSteps } from "./read/steps.ts";
import { mark } from "./repairs/mark.ts";
import { cancel, clear, replay, type Change } from "./repairs/requests.ts";
import { pause } from "./runs/pause.ts";
import { deleteRun } from "./runs/removal.ts";
import { advance } from "./settle.ts";
import { callRun, cancelChild, watchRun } from "./starts/calls.ts";
import { syncSchedule } from "./starts/schedule-change.ts";
import { unpause } from "./starts/schedule.ts";
import { rememberBaseUrl, trigger } from "./starts/trigger.ts";
import { findStepEvent, sendStepEvent, takeRunAnswer } from "./steps/answers.ts";
import { readSteps, saveSteps } from "./steps/save.ts";
import { getState, listState, setState } from "./steps/state-by-hand.ts";
import { checkEventKey, sendEvent } from "./tasks/events.ts";
import { wake } from "./waits/wake.ts";

type Rules<Names extends keyof DagCommands> = {
  [Name in Names]: (dag: Dag, input: InputOf<DagCommands[Name]>) => OutputOf<DagCommands[Name]>;
};

/** These write nothing, so asking after an unknown name stores nothing either. */
export const dagQueries = {
  getRun: (dag, { runId }) => describeRun(dag, runId),
  getRunGraph: (dag, { runId }) => describeGraph(requireRun(dag, runId).graph),
  checkEventKey,
  getProgress,
  findStepEvent,
  listSteps,
  readSteps,
  listState,
  getState,
  listInstances,
  getInstance,
  getTaskIds: (dag, { graphIds }) =>
    Object.fromEntries(graphIds.map((id) => [id, dag.graphs.byId(id).tasks.map((task) => task.id)])),
  getBackfill: (dag, { backfillId }) => getBackfill(dag, backfillId),
  listBackfills,
  pendingNotices: (dag, { name }) => dag.notices.pending(name),
} satisfies Partial<Rules<keyof DagCommands>>;

const changing =
  <Input extends { runId: string }>(change: (dag: Dag, input: Input) => Change | InstanceRef[]) =>
  (dag: Dag, input: Input): RunChange => {
    const made = change(dag, input);
    advance(dag);
    return {
      run: describeRun(dag, input.runId),
      ...(Array.isArray(made) ? { changed: made, joins: [], leaves: [] } : made),
    };
  };

const answeringNull =
  <Input>(change: (dag: Dag, input: Input) => void) =>
  (dag: Dag, input: Input): null => {
    change(dag, input);
    return null;
  };

export const dagChanges: Rules<
  Exclude<keyof DagCommands, keyof typeof dagQueries | "getStatus" | "syncHistory" | "ping" | "pong">
> = {
  trigger(dag, input) {
    const created = trigger(dag, input);
    if (input.waitMs) noteAwaited(dag, input.waitMs);
    advance(dag);
    return input.runs.map(({ runId }, at) => ({ run: describeRun(dag, runId), created: created[at] === true }));
  },
  cancel: changing(cancel),
  clear: changing(clear),
  mark: changing(mark),
  deleteRun: answeringNull(deleteRun),
  sendEvent: (dag, input) => ({ created: sendEvent(dag, input) }),
  sendStepEvent: (dag, input) => ({ created: sendStepEvent(dag, input) }),
  setState,
  setPaused(dag, { paused, actor }) {
    syncSchedule(dag);
    if (paused && !dag.standing.isPaused) pause(dag, actor, `Paused by ${actor}`);
    if (!paused && dag.standing.isPaused) unpause(dag, actor);
    advance(dag);
    return describeStatus(dag);
  },
  startBackfill,
  steerBackfill,
  replay,
  visit: answeringNull((dag, { tickMs, baseUrl }) => {
    rememberBaseUrl(dag, baseUrl);
    syncSchedule(dag, tickMs === undefined ? dag.now : Math.min(dag.now, tickMs - 1));
  }),
  raiseAlert: answeringNull((dag, alert) => {
    if (dag.retention.isFirstSight(`alert/${alert.id}`)) sendAlert(dag, alert);
  }),
  assetUpdated: answeringNull((dag, { id, update, audit }) => {
    if (!dag.retention.isFirstSight(`asset/${id}`)) return;
    dag.assets.add(update);
    if (audit) dag.audit(audit.actor, "asset.update", audit.detail);
  }),
  exchange,
  saveSteps,
  callRun,
  watchRun,
  hear: answeringNull((dag, message) => {
    if (message.type === "answer") takeRunAnswer(dag, message.asker, message.answer);
    else if (message.type === "cancelChild") cancelChild(dag, message);
    else dag.watches.remove(message.logicalDate, message.asker);
  }),
  wake,
};
