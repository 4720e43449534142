import { Link } from "@tanstack/react-router";
import type { ReactNode } from "react";
import { api } from "../../data/api.ts";
import { formatSeconds } from "../../format/time.ts";
import { formatCount } from "../../format/words.ts";
import { List, useList } from "../../lists/list.tsx";
import { Empty } from "../../ui/feedback.tsx";
import { Card, Table } from "../../ui/layout.tsx";
import { usePageDag } from "./dag-context.ts";

export function QueueTab(): ReactNode {
  const { dagId } = usePageDag();
  const keys = useList(["keys", dagId], (cursor) => api.listKeys(dagId, { cursor, limit: 30 }));
  const empty = <Empty title="Nothing is queued or running">A key is listed while it has an unfinished run.</Empty>;
  return (
    <Card title="Queue by key" aside={<span className="muted small">Longest first. Keys take turns.</span>}>
      <List query={keys} keyOf={({ key }) => key} empty={empty}>
        {(items, hasLeft) => (
          <Table className="key-table" columns={["Key", "Queued", "Running", "Longest wait"]}>
            {items.map((item) => (
              <tr key={item.key} data-left={hasLeft(item)}>
                <td className="wrap">
                  <Link to="/dags/$dagId/runs" params={{ dagId }} search={{ key: item.key }} className="link">
                    {item.key}
                  </Link>
                </td>
                <td>{formatCount(item.queued)}</td>
                <td>{formatCount(item.running)}</td>
                <td className="nowrap">{item.longestWaitMs > 0 ? formatSeconds(item.longestWaitMs) : "–"}</td>
              </tr>
            ))}
          </Table>
        )}
      </List>
    </Card>
  );
}
