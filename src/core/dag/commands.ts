// The rule behind each call that a DagObject answers from its state alone.
import type { DagCommands, InputOf, OutputOf, RunChange } from "../../contract/commands.ts";
import { isFirstSight, sendAlert } from "./alerts.ts";
import { receiveUpdate } from "./assets.ts";
import { getBackfill, listBackfills, startBackfill, steerBackfill } from "./backfill-requests.ts";
import { getInstance, listInstances } from "./describe-instance.ts";
import { describeGraph, describeRun } from "./describe-run.ts";
import { checkEventKey, sendEvent } from "./events.ts";
import { exchange, wake } from "./exchange.ts";
import { graphById } from "./graph.ts";
import { describeStatus } from "./history-batch.ts";
import { mark } from "./mark.ts";
import { pendingNotices } from "./notices.ts";
import { pause } from "./pause.ts";
import { cancel, type Change, changeOf, clear, deleteRun, replay } from "./repair.ts";
import { requireRun } from "./run-storage.ts";
import { syncSchedule } from "./schedule-change.ts";
import { unpause } from "./schedule.ts";
import { advance } from "./settle.ts";
import type { DagState } from "./state.ts";
import { rememberBaseUrl, trigger } from "./trigger.ts";

type Rules<Names extends keyof DagCommands> = {
  [Name in Names]: (state: DagState, input: InputOf<DagCommands[Name]>) => OutputOf<DagCommands[Name]>;
};

type Query =
  | "getRun"
  | "checkEventKey"
  | "getRunGraph"
  | "listInstances"
  | "getInstance"
  | "getTaskIds"
  | "getBackfill"
  | "listBackfills"
  | "pendingNotices";

/** These write nothing, so asking after an unknown name stores nothing either. */
export const dagQueries: Rules<Query> = {
  getRun: (state, { runId }) => describeRun(state, runId),
  getRunGraph: (state, { runId }) => describeGraph(requireRun(state, runId).graph),
  checkEventKey,
  listInstances,
  getInstance,
  getTaskIds: (state, { graphIds }) =>
    Object.fromEntries(graphIds.map((id) => [id, graphById(state, id).tasks.map((task) => task.id)])),
  getBackfill: (state, { backfillId }) => getBackfill(state, backfillId),
  listBackfills,
  pendingNotices: (state, { name }) => pendingNotices(state, name),
};

const changing =
  <Input extends { runId: string }>(change: (state: DagState, input: Input) => Change) =>
  (state: DagState, input: Input): RunChange => {
    const changes = change(state, input);
    advance(state);
    return { run: describeRun(state, input.runId), ...changes };
  };

const answeringNull =
  <Input>(change: (state: DagState, input: Input) => void) =>
  (state: DagState, input: Input): null => {
    change(state, input);
    return null;
  };

export const dagChanges: Rules<Exclude<keyof DagCommands, Query | "getStatus" | "syncHistory" | "ping">> = {
  trigger(state, input) {
    const created = trigger(state, input);
    advance(state);
    return input.runs.map(({ runId }, at) => ({ run: describeRun(state, runId), created: created[at] === true }));
  },
  cancel: changing((state, input) => changeOf(cancel(state, input))),
  clear: changing(clear),
  mark: changing((state, input) => changeOf(mark(state, input))),
  deleteRun: answeringNull(deleteRun),
  sendEvent: (state, input) => ({ created: sendEvent(state, input) }),
  setPaused(state, { paused, actor }) {
    syncSchedule(state);
    if (paused && !state.meta.paused) pause(state, actor, `Paused by ${actor}`);
    if (!paused && state.meta.paused) unpause(state, actor);
    advance(state);
    return describeStatus(state);
  },
  startBackfill,
  steerBackfill,
  replay,
  visit: answeringNull((state, { tickMs, baseUrl }) => {
    rememberBaseUrl(state, baseUrl);
    syncSchedule(state, tickMs === undefined ? state.now : Math.min(state.now, tickMs - 1));
  }),
  raiseAlert: answeringNull((state, alert) => {
    if (isFirstSight(state, `alert/${alert.id}`)) sendAlert(state, alert);
  }),
  audit: answeringNull((state, record) => {
    state.outbox.add({ kind: "audit", id: `${state.dagId}/${state.nextId()}`, atMs: state.now, ...record });
  }),
  assetUpdated: answeringNull((state, { id, update }) => receiveUpdate(state, id, update)),
  exchange,
  wake,
};
