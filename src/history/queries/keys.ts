import { sql } from "drizzle-orm";
import type { KeyQueue } from "../../contract/routes/runs.ts";
import type { Page } from "../../contract/views/common.ts";
import { openHistory } from "../database.ts";
import { runs, unsuccessful } from "../schema.ts";
import { decodeCursor, encodeCursor, type PageQuery } from "./keyset.ts";

type KeyRow = Omit<KeyQueue, "longestWaitMs"> & { since: string | null };

/** Most queued runs first, then by key. Reads one index entry for each unfinished run of the DAG. */
export async function listKeyQueues(
  db: D1Database,
  { dagId, cursor, limit }: PageQuery & { dagId: string },
  nowMs: number,
): Promise<Page<KeyQueue>> {
  const after = cursor === undefined ? undefined : decodeCursor("keys", cursor, ["number", "string"]);
  const history = await openHistory(db);
  const rows = await history.all<KeyRow>(sql`
    select ordering_key as key, sum(state = 'queued') as queued, sum(state = 'running') as running,
      min(max(created_at, coalesce(run_at, ''))) filter (where state = 'queued') as since
    from ${runs} indexed by runs_by_dag_state
    where dag_id = ${dagId} and ${unsuccessful} and state in ('queued', 'running') and ordering_key <> ''
    group by ordering_key ${after && sql`having (-queued, ordering_key) > ${after}`}
    order by queued desc, ordering_key limit ${limit + 1}`);
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  return {
    items: rows.slice(0, limit).map(({ since, ...counts }) => ({
      ...counts,
      longestWaitMs: since === null ? 0 : Math.max(0, nowMs - Date.parse(since)),
    })),
    nextCursor: last ? encodeCursor("keys", [-last.queued, last.key]) : null,
  };
}
