import type { Answer, Body, Query, RouteId } from "../contract/routes/index.ts";
import { type ClientOptions, createSend, type Send } from "./transport.ts";

const DAG = "/api/v1/dags/{dagId}";
const RUN = `${DAG}/runs/{runId}` as const;
const INSTANCE = `${RUN}/taskInstances/{taskId}` as const;
const BACKFILL = `${DAG}/backfills/{backfillId}` as const;
const CIRCUIT = `${DAG}/tasks/{taskId}/circuitBreaker` as const;

/** The routes that take no token, and those that a method of another name reaches. Any other must have its method. */
type WithoutMethod =
  | "health"
  | "receiveWebhook"
  | "receiveEvent"
  | "getOpenApi"
  | "listDagRuns"
  | "listDagCircuits"
  | "pauseBackfill"
  | "resumeBackfill"
  | "cancelBackfill";

// This only gives the arguments their order. The compiler holds each address, query, body and answer to its route.
const methods = (send: Send) =>
  ({
    me: () => send("GET /api/v1/me", {}),
    /** Sets the session cookie, in a browser. */
    signIn: (token: string) => send("POST /api/v1/session", { body: { token } }),
    signOut: () => send("DELETE /api/v1/session", {}),
    overview: () => send("GET /api/v1/overview", {}),
    listAudit: (query?: Query<"listAudit">) => send("GET /api/v1/audit", { query }),
    diagnostics: () => send("GET /api/v1/diagnostics", {}),
    timings: () => send("POST /api/v1/diagnostics/timings", {}),
    metrics: () => send("GET /api/v1/metrics", {}),
    openApi: () => send("GET /api/v1/openapi.json", {}),

    listDags: (query?: Query<"listDags">) => send("GET /api/v1/dags", { query }),
    getDag: (dagId: string, query?: Query<"getDag">) => send(`GET ${DAG}`, { dagId, query }),
    setPaused: (dagId: string, paused: boolean) => send(`PATCH ${DAG}`, { dagId, body: { paused } }),
    listTicks: (dagId: string, query?: Query<"listTicks">) => send(`GET ${DAG}/ticks`, { dagId, query }),
    listSkippedTicks: (dagId: string, query?: Query<"listSkippedTicks">) =>
      send(`GET ${DAG}/skippedTicks`, { dagId, query }),
    getGrid: (dagId: string, query?: Query<"getGrid">) => send(`GET ${DAG}/grid`, { dagId, query }),
    getLetterGrid: (dagId: string, query?: Query<"getLetterGrid">) => send(`GET ${DAG}/grid/letters`, { dagId, query }),
    getDagTask: (dagId: string, taskId: string) => send(`GET ${DAG}/tasks/{taskId}`, { dagId, taskId }),

    listState: (dagId: string, query?: Query<"listState">) => send(`GET ${DAG}/state`, { dagId, query }),
    getState: (dagId: string, key: string) => send(`GET ${DAG}/state/{key}`, { dagId, key }),
    setState: (dagId: string, key: string, value: unknown, query?: Query<"setState">) =>
      send(`PUT ${DAG}/state/{key}`, { dagId, key, query, body: { value } }),
    deleteState: (dagId: string, key: string, query?: Query<"deleteState">) =>
      send(`DELETE ${DAG}/state/{key}`, { dagId, key, query }),

    trigger: (dagId: string, body?: Body<"trigger">, query?: Query<"trigger">) =>
      send(`POST ${DAG}/runs`, { dagId, body, query }),
    triggerBatch: (dagId: string, runs: Body<"trigger">[], query?: Query<"triggerBatch">) =>
      send(`POST ${DAG}/runs/batch`, { dagId, body: { runs }, query }),
    /** Newest first. With `dagId`, the list includes all that was done before the call, or else is marked `stale`. */
    listRuns: ({ dagId, ...query }: Query<"listRuns"> = {}) =>
      dagId === undefined ? send("GET /api/v1/runs", { query }) : send(`GET ${DAG}/runs`, { dagId, query }),
    listKeys: (dagId: string, query?: Query<"listKeys">) => send(`GET ${DAG}/keys`, { dagId, query }),
    getRun: (dagId: string, runId: string, query?: Query<"getRun">) => send(`GET ${RUN}`, { dagId, runId, query }),
    getRunGraph: (dagId: string, runId: string) => send(`GET ${RUN}/graph`, { dagId, runId }),
    getRunProgress: (dagId: string, runId: string, query?: Query<"getRunProgress">) =>
      send(`GET ${RUN}/progress`, { dagId, runId, query }),
    getRunTimeline: (dagId: string, runId: string) => send(`GET ${RUN}/timeline`, { dagId, runId }),
    cancelRun: (dagId: string, runId: string, body?: Body<"cancelRun">) =>
      send(`POST ${RUN}/cancel`, { dagId, runId, body }),
    clearRun: (dagId: string, runId: string, body?: Body<"clearRun">) =>
      send(`POST ${RUN}/clear`, { dagId, runId, body }),
    clearRuns: (dagId: string, body: Body<"clearRuns">) => send(`POST ${DAG}/runs/clear`, { dagId, body }),
    deleteRun: (dagId: string, runId: string) => send(`DELETE ${RUN}`, { dagId, runId }),
    sendEvent: (dagId: string, runId: string, taskId: string, value: unknown, query?: Query<"sendEvent">) =>
      send(`POST ${RUN}/events/{taskId}`, { dagId, runId, taskId, query, body: value }),
    updateAsset: (name: string, body?: Body<"updateAsset">) =>
      send("POST /api/v1/assets/{name}/updates", { name, body }),

    listTaskInstances: (dagId: string, runId: string, query?: Query<"listTaskInstances">) =>
      send(`GET ${RUN}/taskInstances`, { dagId, runId, query }),
    getTaskInstance: (dagId: string, runId: string, taskId: string, query?: Query<"getTaskInstance">) =>
      send(`GET ${INSTANCE}`, { dagId, runId, taskId, query }),
    listTries: (dagId: string, runId: string, taskId: string, query?: Query<"listTries">) =>
      send(`GET ${INSTANCE}/tries`, { dagId, runId, taskId, query }),
    listSteps: (dagId: string, runId: string, taskId: string, query?: Query<"listSteps">) =>
      send(`GET ${INSTANCE}/steps`, { dagId, runId, taskId, query }),
    listReschedules: (dagId: string, runId: string, taskId: string, query?: Query<"listReschedules">) =>
      send(`GET ${INSTANCE}/reschedules`, { dagId, runId, taskId, query }),
    listLogs: (dagId: string, runId: string, taskId: string, query?: Query<"listLogs">) =>
      send(`GET ${INSTANCE}/logs`, { dagId, runId, taskId, query }),
    markTask: (dagId: string, runId: string, taskId: string, body: Body<"markTask">) =>
      send(`POST ${INSTANCE}/mark`, { dagId, runId, taskId, body }),

    startBackfill: (dagId: string, body: Body<"startBackfill">) => send(`POST ${DAG}/backfills`, { dagId, body }),
    listBackfills: (dagId: string, query?: Query<"listBackfills">) => send(`GET ${DAG}/backfills`, { dagId, query }),
    getBackfill: (dagId: string, backfillId: string) => send(`GET ${BACKFILL}`, { dagId, backfillId }),
    steerBackfill: (dagId: string, backfillId: string, action: "pause" | "resume" | "cancel") =>
      send(`POST ${BACKFILL}/${action}`, { dagId, backfillId }),

    /** A shared circuit is listed under a task that uses it, so every entry has the `dagId` and `taskId` to act on it. */
    listCircuits: ({ dagId, ...query }: Query<"listCircuits"> & { dagId?: string } = {}): Promise<
      Answer<"listDagCircuits">
    > =>
      dagId === undefined
        ? send("GET /api/v1/circuitBreakers", { query })
        : send(`GET ${DAG}/circuitBreakers`, { dagId, query }),
    getCircuit: (dagId: string, taskId: string, query?: Query<"getCircuit">) =>
      send(`GET ${CIRCUIT}`, { dagId, taskId, query }),
    resetCircuit: (dagId: string, taskId: string, query?: Query<"resetCircuit">) =>
      send(`POST ${CIRCUIT}/reset`, { dagId, taskId, query }),
    openCircuit: (dagId: string, taskId: string, { key, ...body }: Body<"openCircuit"> & Query<"openCircuit"> = {}) =>
      send(`POST ${CIRCUIT}/open`, { dagId, taskId, body, query: { key } }),
    replayCircuit: (dagId: string, taskId: string, query?: Query<"replayCircuit">) =>
      send(`POST ${CIRCUIT}/replay`, { dagId, taskId, query }),
    listCircuitHistory: (dagId: string, taskId: string, query?: Query<"listCircuitHistory">) =>
      send(`GET ${CIRCUIT}/history`, { dagId, taskId, query }),

    listPools: (query?: Query<"listPools">) => send("GET /api/v1/pools", { query }),
    getPool: (name: string, query?: Query<"getPool">) => send("GET /api/v1/pools/{name}", { name, query }),
    /** Null goes back to the size in the code. */
    resizePool: (name: string, slots: number | null) => send("PATCH /api/v1/pools/{name}", { name, body: { slots } }),
  }) satisfies Record<Exclude<RouteId, WithoutMethod> | "openApi" | "steerBackfill", unknown>;

/** One method a route. Each rejects with a `ProblemError` when the API refuses. */
export interface Client extends ReturnType<typeof methods> {}

export const createClient = (options: ClientOptions): Client => methods(createSend(options));
