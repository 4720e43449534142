import type { z } from "zod";
import type * as dags from "../api/schemas/dags.ts";
import type * as guards from "../api/schemas/guards.ts";
import type * as runs from "../api/schemas/runs.ts";
import type * as system from "../api/schemas/system.ts";
import type { Page } from "../contract/views/common.ts";
import type { BackfillView } from "../contract/views/dag.ts";
import type { CircuitView, PoolView } from "../contract/views/guards.ts";
import type { InstanceView, RescheduleView, TryView } from "../contract/views/instance.ts";
import type { GraphTask, RunSummary, RunView } from "../contract/views/run.ts";
import { type ClientOptions, createTransport, path } from "./transport.ts";

/** A query as the server reads it: numbers, flags and lists, all optional. */
type Query<Schema> = Partial<z.output<Schema>>;
type PageQuery = { limit?: number; cursor?: string };
type Wait = Query<typeof runs.waitQuery>;
type CircuitKey = Query<typeof guards.circuitQuery>;

/** One method a route. Each rejects with a `ProblemError` when the API refuses. */
export interface Client {
  me(): Promise<system.Identity>;
  /** Sets the session cookie, in a browser. */
  signIn(token: string): Promise<system.Identity>;
  signOut(): Promise<void>;
  overview(): Promise<system.Overview>;
  listAudit(query?: Query<typeof system.auditQuery>): Promise<Page<system.AuditEntry>>;
  diagnostics(): Promise<system.Diagnostics>;
  metrics(): Promise<string>;
  openApi(): Promise<Record<string, unknown>>;

  listDags(query?: Query<typeof dags.dagsQuery>): Promise<dags.DagList>;
  getDag(dagId: string): Promise<dags.Dag>;
  setPaused(dagId: string, paused: boolean): Promise<dags.Dag>;
  listTicks(dagId: string, query?: Query<typeof dags.ticksQuery>): Promise<Page<string>>;
  listSkippedTicks(dagId: string, query?: PageQuery): Promise<Page<dags.SkippedTicks>>;
  getGrid(dagId: string, query?: PageQuery): Promise<dags.Grid>;

  trigger(dagId: string, run?: runs.TriggerRequest, query?: Wait): Promise<RunView>;
  triggerBatch(dagId: string, runs: runs.TriggerRequest[], query?: Wait): Promise<runs.Batch>;
  /** Newest first. With `dagId`, the list includes all that was done before the call. */
  listRuns(query?: Query<typeof runs.runsQuery>): Promise<Page<RunSummary>>;
  getRun(dagId: string, runId: string, query?: Wait): Promise<RunView>;
  getRunGraph(dagId: string, runId: string): Promise<Page<GraphTask>>;
  getRunTimeline(dagId: string, runId: string): Promise<runs.Timeline>;
  cancelRun(dagId: string, runId: string, body?: { note?: string }): Promise<runs.RunChange>;
  clearRun(dagId: string, runId: string, body?: runs.ClearRequest): Promise<runs.RunChange>;
  clearRuns(dagId: string, body: runs.BulkClearRequest): Promise<runs.BulkClear>;
  deleteRun(dagId: string, runId: string): Promise<void>;
  sendEvent(dagId: string, runId: string, taskId: string, value: unknown): Promise<runs.EventReceipt>;

  listTaskInstances(
    dagId: string,
    runId: string,
    query?: Query<typeof runs.instancesQuery>,
  ): Promise<Page<InstanceView>>;
  getTaskInstance(dagId: string, runId: string, taskId: string, query?: { mapIndex?: number }): Promise<InstanceView>;
  listTries(
    dagId: string,
    runId: string,
    taskId: string,
    query?: Query<typeof runs.instancePageQuery>,
  ): Promise<Page<TryView>>;
  listReschedules(
    dagId: string,
    runId: string,
    taskId: string,
    query?: Query<typeof runs.instancePageQuery>,
  ): Promise<Page<RescheduleView>>;
  listLogs(dagId: string, runId: string, taskId: string, query?: Query<typeof runs.logsQuery>): Promise<runs.Logs>;
  markTask(dagId: string, runId: string, taskId: string, body: runs.MarkRequest): Promise<runs.RunChange>;

  startBackfill(dagId: string, body: dags.BackfillRequest): Promise<BackfillView>;
  listBackfills(dagId: string, query?: PageQuery): Promise<Page<BackfillView>>;
  getBackfill(dagId: string, backfillId: string): Promise<BackfillView>;
  steerBackfill(dagId: string, backfillId: string, action: "pause" | "resume" | "cancel"): Promise<BackfillView>;

  /** A shared circuit is listed under a task that uses it, so every entry has the `dagId` and `taskId` to act on it. */
  listCircuits(query?: Query<typeof guards.circuitsQuery> & { dagId?: string }): Promise<Page<CircuitView>>;
  getCircuit(dagId: string, taskId: string, query?: CircuitKey): Promise<CircuitView>;
  resetCircuit(dagId: string, taskId: string, query?: CircuitKey): Promise<CircuitView>;
  openCircuit(dagId: string, taskId: string, options?: guards.OpenCircuitRequest & CircuitKey): Promise<CircuitView>;
  replayCircuit(dagId: string, taskId: string, query?: CircuitKey): Promise<guards.Replay>;
  listCircuitHistory(dagId: string, taskId: string, query?: PageQuery & CircuitKey): Promise<Page<guards.CircuitEvent>>;

  listPools(query?: PageQuery): Promise<Page<PoolView>>;
  getPool(name: string): Promise<PoolView>;
  /** Null goes back to the size in the code. */
  resizePool(name: string, slots: number | null): Promise<PoolView>;
}

const dagPath = (dagId: string): string => path`/dags/${dagId}`;
const underDag = (dagId: string | undefined): string => (dagId === undefined ? "" : dagPath(dagId));
const runPath = (dagId: string, runId: string): string => path`/dags/${dagId}/runs/${runId}`;
const instancePath = (dagId: string, runId: string, taskId: string): string =>
  runPath(dagId, runId) + path`/taskInstances/${taskId}`;
const backfillPath = (dagId: string, backfillId: string): string => path`/dags/${dagId}/backfills/${backfillId}`;
const circuitPath = (dagId: string, taskId: string): string => path`/dags/${dagId}/tasks/${taskId}/circuitBreaker`;

export function createClient(options: ClientOptions): Client {
  const transport = createTransport(options);
  const get = <Result>(route: string, query?: object): Promise<Result> => transport.json("GET", route, { query });
  const post = <Result>(route: string, body?: unknown, query?: object): Promise<Result> =>
    transport.json("POST", route, { body, query });

  return {
    me: () => get("/me"),
    signIn: (token) => post("/session", { token }),
    signOut: () => transport.json("DELETE", "/session"),
    overview: () => get("/overview"),
    listAudit: (query) => get("/audit", query),
    diagnostics: () => get("/diagnostics"),
    metrics: () => transport.text("GET", "/metrics"),
    openApi: () => get("/openapi.json"),

    listDags: (query) => get("/dags", query),
    getDag: (dagId) => get(dagPath(dagId)),
    setPaused: (dagId, paused) => transport.json("PATCH", dagPath(dagId), { body: { paused } }),
    listTicks: (dagId, query) => get(`${dagPath(dagId)}/ticks`, query),
    listSkippedTicks: (dagId, query) => get(`${dagPath(dagId)}/skippedTicks`, query),
    getGrid: (dagId, query) => get(`${dagPath(dagId)}/grid`, query),

    trigger: (dagId, run, query) => post(`${dagPath(dagId)}/runs`, run, query),
    triggerBatch: (dagId, runs, query) => post(`${dagPath(dagId)}/runs/batch`, { runs }, query),
    listRuns: ({ dagId, ...query } = {}) => get(`${underDag(dagId)}/runs`, query),
    getRun: (dagId, runId, query) => get(runPath(dagId, runId), query),
    getRunGraph: (dagId, runId) => get(`${runPath(dagId, runId)}/graph`),
    getRunTimeline: (dagId, runId) => get(`${runPath(dagId, runId)}/timeline`),
    cancelRun: (dagId, runId, body) => post(`${runPath(dagId, runId)}/cancel`, body),
    clearRun: (dagId, runId, body) => post(`${runPath(dagId, runId)}/clear`, body),
    clearRuns: (dagId, body) => post(`${dagPath(dagId)}/runs/clear`, body),
    deleteRun: (dagId, runId) => transport.json("DELETE", runPath(dagId, runId)),
    sendEvent: (dagId, runId, taskId, value) => post(runPath(dagId, runId) + path`/events/${taskId}`, value),

    listTaskInstances: (dagId, runId, query) => get(`${runPath(dagId, runId)}/taskInstances`, query),
    getTaskInstance: (dagId, runId, taskId, query) => get(instancePath(dagId, runId, taskId), query),
    listTries: (dagId, runId, taskId, query) => get(`${instancePath(dagId, runId, taskId)}/tries`, query),
    listReschedules: (dagId, runId, taskId, query) => get(`${instancePath(dagId, runId, taskId)}/reschedules`, query),
    listLogs: (dagId, runId, taskId, query) => get(`${instancePath(dagId, runId, taskId)}/logs`, query),
    markTask: (dagId, runId, taskId, body) => post(`${instancePath(dagId, runId, taskId)}/mark`, body),

    startBackfill: (dagId, body) => post(`${dagPath(dagId)}/backfills`, body),
    listBackfills: (dagId, query) => get(`${dagPath(dagId)}/backfills`, query),
    getBackfill: (dagId, backfillId) => get(backfillPath(dagId, backfillId)),
    steerBackfill: (dagId, backfillId, action) => post(`${backfillPath(dagId, backfillId)}/${action}`),

    listCircuits: ({ dagId, ...query } = {}) => get(`${underDag(dagId)}/circuitBreakers`, query),
    getCircuit: (dagId, taskId, query) => get(circuitPath(dagId, taskId), query),
    resetCircuit: (dagId, taskId, query) => post(`${circuitPath(dagId, taskId)}/reset`, undefined, query),
    openCircuit: (dagId, taskId, { key, ...body } = {}) => post(`${circuitPath(dagId, taskId)}/open`, body, { key }),
    replayCircuit: (dagId, taskId, query) => post(`${circuitPath(dagId, taskId)}/replay`, undefined, query),
    listCircuitHistory: (dagId, taskId, query) => get(`${circuitPath(dagId, taskId)}/history`, query),

    listPools: (query) => get("/pools", query),
    getPool: (name) => get(path`/pools/${name}`),
    resizePool: (name, slots) => transport.json("PATCH", path`/pools/${name}`, { body: { slots } }),
  };
}
