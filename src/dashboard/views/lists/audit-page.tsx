import type { ReactNode } from "react";
import { api } from "../../data/api.ts";
import { withLocalTimes } from "../../format/time.ts";
import { Empty } from "../../ui/feedback.tsx";
import { PageHead, Table } from "../../ui/layout.tsx";
import { DagLink, RunLink } from "../../ui/links.tsx";
import { List, useList } from "../../lists/list.tsx";
import { BY_AGE } from "../../lists/pager.tsx";
import { SearchBox, useSearchText } from "../../lists/filters.tsx";
import { Time } from "../../ui/time.tsx";

/** A backfill's id appears nowhere else in the dashboard. */
const withoutIds = (detail: string): string => detail.replace(/^Backfill [^\s:]+(: |$)/, "");

export function AuditPage(): ReactNode {
  const search = useSearchText();
  const audit = useList(["audit", search], (cursor) => api.listAudit({ search, cursor, limit: 50 }));
  const empty = search ? (
    <Empty title="No change matches">The search looks at every column but the time.</Empty>
  ) : (
    <Empty title="No changes yet">Cancels, clears, marks, pauses and resets are recorded here.</Empty>
  );
  return (
    <>
      <PageHead title="Audit trail" actions={<SearchBox label="Search changes" />}>
        <p className="muted">Who changed what, newest first.</p>
      </PageHead>
      <div className="card">
        <List query={audit} keyOf={({ id }) => id} empty={empty} labels={BY_AGE}>
          {(items) => (
            <Table columns={["When", "Who", "Action", "DAG", "Run", "Detail"]}>
              {items.map(({ id, at, actor, action, dagId, runId, detail }) => (
                <tr key={id}>
                  <td>
                    <Time at={at} />
                  </td>
                  <td>{actor}</td>
                  <td>
                    <code>{action}</code>
                  </td>
                  <td className="nowrap">
                    {dagId && (
                      <strong>
                        <DagLink dagId={dagId} />
                      </strong>
                    )}
                  </td>
                  <td>
                    {dagId && runId && (
                      <RunLink to={{ dagId, runId }} className="mono link clip run-id">
                        {runId}
                      </RunLink>
                    )}
                  </td>
                  <td className="muted prose">{withLocalTimes(withoutIds(detail))}</td>
                </tr>
              ))}
            </Table>
          )}
        </List>
      </div>
    </>
  );
}
