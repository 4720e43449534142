import { z } from "zod";
import { limits } from "../limits.ts";
import { circuitStates } from "../states.ts";
import { pageOf, staleness, time } from "../views/common.ts";
import { circuitEventKinds, circuitView } from "../views/guards.ts";
import { choicesParam, flagParam, noteInput, pageQuery, searchParam, timeInput } from "./inputs.ts";
import { OPERATORS, READERS, type RouteTable } from "./route.ts";

const circuitQuery = z.strictObject({
  key: z.string().min(1).max(limits.keyLength).optional().describe("Which circuit, when `key` is a function."),
});

const circuitsQuery = pageQuery.extend({
  search: searchParam("`dagId/taskId/key`, or of a shared circuit's key"),
  state: choicesParam(circuitStates).optional().describe("One state, or several with commas between."),
});

const circuitHistoryQuery = pageQuery.extend(circuitQuery.shape);

const openCircuitBody = z.strictObject({
  reason: noteInput.optional(),
  until: timeInput.optional().describe("When a probe may run. With neither this nor `duration`, open until reset."),
  duration: z.string().optional().describe('In place of `until`, such as "2h".'),
});
export type OpenCircuitRequest = z.input<typeof openCircuitBody>;

const circuitEventView = z
  .object({
    at: time,
    event: z.enum(circuitEventKinds),
    reason: z.string(),
    actor: z.string().nullable(),
  })
  .meta({ id: "CircuitEvent" });
export type CircuitEvent = z.infer<typeof circuitEventView>;

const replayView = z
  .object({
    dagIds: z.array(z.string()).describe("The DAGs that use the circuit."),
    runs: z.array(z.object({ dagId: z.string(), runId: z.string() })),
    instances: z.int().describe("Skipped task instances that run again."),
    more: z.boolean().describe("There were too many for one request: send it again."),
  })
  .meta({ id: "Replay" });
export type Replay = z.infer<typeof replayView>;

const CIRCUIT = "/api/v1/dags/{dagId}/tasks/{taskId}/circuitBreaker";

export const circuitRoutes = {
  listCircuits: {
    method: "GET",
    path: "/api/v1/circuitBreakers",
    summary: "List all circuits",
    allow: READERS,
    query: circuitsQuery,
    response: pageOf(circuitView),
  },
  listDagCircuits: {
    method: "GET",
    path: "/api/v1/dags/{dagId}/circuitBreakers",
    summary: "List a DAG's circuits",
    allow: READERS,
    query: circuitsQuery,
    response: pageOf(circuitView).extend(staleness),
  },
  getCircuit: {
    method: "GET",
    path: CIRCUIT,
    summary: "Read a task's circuit",
    allow: READERS,
    query: circuitQuery,
    response: circuitView,
  },
  listCircuitHistory: {
    method: "GET",
    path: `${CIRCUIT}/history`,
    summary: "List when a circuit opened and closed, latest first",
    allow: READERS,
    query: circuitHistoryQuery,
    response: pageOf(circuitEventView).extend(staleness),
  },
  resetCircuit: {
    method: "POST",
    path: `${CIRCUIT}/reset`,
    summary: "Close a circuit and empty its count",
    allow: OPERATORS,
    query: circuitQuery,
    response: circuitView,
  },
  openCircuit: {
    method: "POST",
    path: `${CIRCUIT}/open`,
    summary: "Open a circuit by hand",
    allow: OPERATORS,
    query: circuitQuery,
    body: openCircuitBody,
    response: circuitView,
  },
  replayCircuit: {
    method: "POST",
    path: `${CIRCUIT}/replay`,
    summary: "Run again what a circuit skipped",
    allow: OPERATORS,
    query: circuitQuery.extend({ dryRun: flagParam.optional().describe("Only counts, also while it is open.") }),
    response: replayView,
  },
} as const satisfies RouteTable;
