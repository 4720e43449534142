import type { Answer, Input } from "../../contract/routes/index.ts";
import * as stored from "../../history/queries/audit.ts";
import { readFresh } from "../reading/fresh.ts";
import type { Scope } from "../service.ts";

export async function listAudit(scope: Scope, { query }: Input<"listAudit">): Promise<Answer<"listAudit">> {
  return readFresh(scope, query.dagId, () => scope.history(stored.listAudit, query));
}
