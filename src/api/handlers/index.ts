// A route is served by the operation of its name. Only what HTTP adds, such as a status or a cookie, is written here.
import { HTTPException } from "hono/http-exception";
import type { Answer, Input, RouteId } from "../../contract/routes/index.ts";
import type { Identity } from "../../contract/routes/session.ts";
import { operations } from "../../operations/index.ts";
import type { HttpScope } from "../http/context.ts";
import { readBytes } from "../http/request-body.ts";
import { signIn, signOut } from "./session.ts";

type Handlers = { [Id in RouteId]: (scope: HttpScope, input: Input<Id>) => Answer<Id> | Promise<Answer<Id>> };

/** The checked query has the values of a repeated parameter joined by commas, which a label may hold too. */
function withEachLabel<Call extends Input<"listRuns">>({ c }: HttpScope, input: Call): Call {
  return { ...input, query: { ...input.query, label: c.req.queries("label")?.filter((label) => label !== "") } };
}

export const handlers: Handlers = {
  ...operations,
  signIn,
  signOut,
  me: ({ identity }) => identity as Identity,
  health: () => ({ status: "ok" }),
  listRuns: (scope, input) => operations.listRuns(scope, withEachLabel(scope, input)),
  listDagRuns: (scope, input) => operations.listDagRuns(scope, withEachLabel(scope, input)),

  async trigger(scope, input) {
    const { run, created } = await operations.trigger(scope, input);
    if (created) scope.c.status(201);
    return run;
  },

  async triggerBatch(scope, input) {
    const batch = await operations.triggerBatch(scope, input);
    if (batch.created > 0) scope.c.status(201);
    return batch;
  },

  async startBackfill(scope, input) {
    const backfill = await operations.startBackfill(scope, input);
    if (!input.body.dryRun) scope.c.status(201);
    return backfill;
  },

  async receiveWebhook(scope, { dagId }) {
    const { c } = scope;
    const readBody = async (maxBytes: number): Promise<Uint8Array> => new Uint8Array(await readBytes(c, maxBytes));
    const receipt = await operations.receiveWebhook(scope, { dagId, headers: c.req.raw.headers, readBody });
    if ("refused" in receipt) throw new HTTPException(401, { message: receipt.refused });
    if (receipt.runId !== null) c.status(202);
    return receipt;
  },

  async getOpenApi({ definitions }) {
    // Loaded on demand, so that the generator adds nothing to the Worker's start-up.
    const { openApiDocument } = await import("./openapi.ts");
    return { ...openApiDocument(definitions.basePath) };
  },
};
