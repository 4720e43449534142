import { keepPreviousData, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { api } from "../../data/api.ts";
import { withLocalTimes } from "../../format/time.ts";
import { Empty, Loaded } from "../../ui/feedback.tsx";
import { PageHead, Table } from "../../ui/layout.tsx";
import { DagLink, RunLink } from "../../ui/links.tsx";
import { Pager, usePaging } from "../../ui/pager.tsx";
import { Time } from "../../ui/time.tsx";

export function AuditPage(): ReactNode {
  const paging = usePaging();
  const audit = useQuery({
    queryKey: ["audit", paging.cursor],
    queryFn: () => api.listAudit({ cursor: paging.cursor, limit: 50 }),
    placeholderData: keepPreviousData,
  });
  return (
    <>
      <PageHead title="Audit trail">
        <p className="muted">Who changed what, newest first.</p>
      </PageHead>
      <div className="card">
        <Loaded query={audit}>
          {({ items, nextCursor }) => (
            <>
              {items.length === 0 ? (
                <Empty title="No changes yet">Cancels, clears, marks, pauses and resets are recorded here.</Empty>
              ) : (
                <Table columns={["When", "Who", "Action", "DAG", "Run", "Detail"]}>
                  {items.map(({ at, actor, action, dagId, runId, detail }, index) => (
                    <tr key={index}>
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
                      <td className="muted">{withLocalTimes(detail)}</td>
                    </tr>
                  ))}
                </Table>
              )}
              <Pager paging={paging} nextCursor={nextCursor} labels={["Newer", "Older"]} />
            </>
          )}
        </Loaded>
      </div>
    </>
  );
}
