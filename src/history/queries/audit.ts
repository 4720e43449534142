import { and } from "drizzle-orm";
import type { Page } from "../../contract/views/common.ts";
import { openHistory } from "../database.ts";
import { audit } from "../schema.ts";
import { containsIfGiven, eqIfGiven, isoTime } from "./conditions.ts";
import { keyset, type PageQuery } from "./keyset.ts";

export interface AuditQuery extends PageQuery {
  dagId?: string;
  search?: string;
}

export type AuditEntry = Omit<typeof audit.$inferSelect, "atMs"> & { at: string };

const newest = keyset("audit entries", "desc", { atMs: audit.atMs, id: audit.id });

const searched = [audit.actor, audit.action, audit.dagId, audit.runId, audit.detail];

/** Newest first. */
export async function listAudit(db: D1Database, query: AuditQuery): Promise<Page<AuditEntry>> {
  const history = await openHistory(db);
  const rows = await history
    .select()
    .from(audit)
    .where(
      and(eqIfGiven(audit.dagId, query.dagId), containsIfGiven(searched, query.search), newest.after(query.cursor)),
    )
    .orderBy(...newest.order)
    .limit(query.limit + 1);
  return newest.page(rows, query.limit, ({ atMs, ...entry }) => ({ ...entry, at: isoTime(atMs) }));
}
