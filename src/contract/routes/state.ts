import { z } from "zod";
import { limits } from "../limits.ts";
import { pageOf } from "../views/common.ts";
import { stateEntryView } from "../views/steps.ts";
import { integerParam, pageQuery } from "./inputs.ts";
import { OPERATORS, READERS, type RouteTable } from "./route.ts";

const ifVersion = z.strictObject({
  ifVersion: integerParam(0, Number.MAX_SAFE_INTEGER)
    .optional()
    .describe("Refuses with 409 unless the key is at this version. 0 stands for a key that is not there."),
});

const STATE = "/api/v1/dags/{dagId}/state";

export const stateRoutes = {
  listState: {
    method: "GET",
    path: STATE,
    summary: "List a DAG's state, by key",
    allow: READERS,
    query: pageQuery.extend({ prefix: z.string().max(limits.keyLength).optional().describe("The start of a key.") }),
    response: pageOf(stateEntryView),
  },
  getState: {
    method: "GET",
    path: `${STATE}/{key}`,
    summary: "Read one key of a DAG's state",
    allow: READERS,
    response: stateEntryView,
  },
  setState: {
    method: "PUT",
    path: `${STATE}/{key}`,
    summary: "Set one key of a DAG's state",
    allow: OPERATORS,
    query: ifVersion,
    body: z.strictObject({ value: z.unknown().refine((value) => value !== undefined, "Give any JSON value.") }),
    response: stateEntryView,
  },
  deleteState: {
    method: "DELETE",
    path: `${STATE}/{key}`,
    summary: "Delete one key of a DAG's state",
    allow: OPERATORS,
    query: ifVersion,
  },
} as const satisfies RouteTable;
