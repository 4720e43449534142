import { circuitView } from "../../contract/views/guards.ts";
import { listCircuitEvents } from "../../history/queries/circuits.ts";
import {
  type Circuit,
  findCircuit,
  openCircuit,
  readCircuit,
  replayCircuit,
  resetCircuit,
  syncCircuit,
} from "../../operations/circuits.ts";
import { definedCircuits, pageOfCircuits } from "../circuit-list.ts";
import { requireKnownDag } from "../known-dags.ts";
import { type Call, OPERATORS, READERS, route } from "../route.ts";
import { pageOf } from "../schemas/common.ts";
import {
  circuitEventView,
  circuitHistoryQuery,
  circuitQuery,
  circuitsQuery,
  openCircuitBody,
  replayView,
} from "../schemas/guards.ts";

const CIRCUIT = "/api/v1/dags/{dagId}/tasks/{taskId}/circuitBreaker";

/** Each costs two or three calls. The rest of a DAG's circuits show as history has them, a moment later. */
const MOST_SYNCED = 50;

const circuitOf = ({ service, path, query }: Call<typeof CIRCUIT, { key?: string }>): Circuit =>
  findCircuit(service, path.dagId, path.taskId, query.key);

export const circuitRoutes = [
  route(
    {
      id: "listCircuits",
      method: "get",
      path: "/api/v1/circuitBreakers",
      summary: "List all circuits",
      allow: READERS,
      query: circuitsQuery,
      response: pageOf(circuitView),
    },
    (call) => pageOfCircuits(call, undefined, call.query),
  ),
  route(
    {
      id: "listDagCircuits",
      method: "get",
      path: "/api/v1/dags/{dagId}/circuitBreakers",
      summary: "List a DAG's circuits",
      allow: READERS,
      query: circuitsQuery,
      response: pageOf(circuitView),
    },
    async (call) => {
      const { service, path, query } = call;
      await requireKnownDag(call, path.dagId);
      const dag = service.definitions.dags.get(path.dagId);
      if (!dag) return { items: [], nextCursor: null };
      const circuits = [...definedCircuits([dag]).values()].slice(0, MOST_SYNCED);
      await Promise.all(circuits.map((circuit) => syncCircuit(service, circuit)));
      return pageOfCircuits(call, dag, query);
    },
  ),
  route(
    {
      id: "getCircuit",
      method: "get",
      path: CIRCUIT,
      summary: "Read a task's circuit",
      allow: READERS,
      query: circuitQuery,
      response: circuitView,
    },
    (call) => readCircuit(call.service, circuitOf(call)),
  ),
  route(
    {
      id: "listCircuitHistory",
      method: "get",
      path: `${CIRCUIT}/history`,
      summary: "List when a circuit opened and closed, latest first",
      allow: READERS,
      query: circuitHistoryQuery,
      response: pageOf(circuitEventView),
    },
    async (call) => {
      const circuit = circuitOf(call);
      await syncCircuit(call.service, circuit);
      return call.history(listCircuitEvents, { ...call.query, name: circuit.name });
    },
  ),
  route(
    {
      id: "resetCircuit",
      method: "post",
      path: `${CIRCUIT}/reset`,
      summary: "Close a circuit and empty its count",
      allow: OPERATORS,
      query: circuitQuery,
      response: circuitView,
    },
    (call) => resetCircuit(call.service, circuitOf(call), call.identity.actor),
  ),
  route(
    {
      id: "openCircuit",
      method: "post",
      path: `${CIRCUIT}/open`,
      summary: "Open a circuit by hand",
      allow: OPERATORS,
      query: circuitQuery,
      body: openCircuitBody,
      response: circuitView,
    },
    (call) => openCircuit(call.service, circuitOf(call), call.body, call.identity.actor),
  ),
  route(
    {
      id: "replayCircuit",
      method: "post",
      path: `${CIRCUIT}/replay`,
      summary: "Run again what a circuit skipped",
      allow: OPERATORS,
      query: circuitQuery,
      response: replayView,
    },
    (call) => replayCircuit(call.service, circuitOf(call), call.identity.actor),
  ),
];
