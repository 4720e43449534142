import { keepPreviousData, useQuery } from "@tanstack/react-query";
import type { RunSummary } from "bide/client";
import { memo, type ReactNode } from "react";
import { runStates } from "../../../contract/states.ts";
import { api } from "../../data/api.ts";
import { useSearchValue } from "../../data/use-search-value.ts";
import { looks } from "../../format/states.ts";
import { Chips } from "../../ui/chips.tsx";
import { Empty, Loaded } from "../../ui/feedback.tsx";
import { Card, PageHead, Table } from "../../ui/layout.tsx";
import { DagLink, RunLink } from "../../ui/links.tsx";
import { Pager, usePaging } from "../../ui/pager.tsx";
import { Badge, StateCounts } from "../../ui/state.tsx";
import { Elapsed, Time } from "../../ui/time.tsx";
import { usePageDag } from "../dag/dag-context.ts";

const RunRow = memo(function RunRow({ run, withDag }: { run: RunSummary; withDag: boolean }): ReactNode {
  return (
    <tr>
      <td>
        <span className="inline">
          <Badge state={run.state} />
          {run.late && <Badge state="late" />}
        </span>
      </td>
      {withDag && (
        <td className="nowrap">
          <strong>
            <DagLink dagId={run.dagId} />
          </strong>
        </td>
      )}
      <td>
        <RunLink to={run} className="mono link clip run-id">
          {run.runId}
        </RunLink>
      </td>
      <td>
        <Time at={run.logicalDate} />
      </td>
      <td className="muted">{run.trigger}</td>
      <td className="nowrap">
        <Elapsed of={run} />
      </td>
      <td className="nowrap">
        <StateCounts counts={run.taskCounts} />
      </td>
    </tr>
  );
});

function RunList({ dagId }: { dagId?: string }): ReactNode {
  const [asked, setState] = useSearchValue("state");
  const state = runStates.find((known) => known === asked?.toLowerCase());
  const paging = usePaging(state);
  const query = { dagId, state: state && [state], cursor: paging.cursor, limit: 30 };
  const runs = useQuery({
    queryKey: ["runs", query],
    queryFn: () => api.listRuns(query),
    placeholderData: keepPreviousData,
  });
  const options = runStates.map((value) => ({ value, label: looks[value].label }));
  return (
    <Card title="Newest first" aside={<Chips label="State" options={options} chosen={state} onChoose={setState} />}>
      <Loaded query={runs}>
        {({ items, nextCursor }) => (
          <>
            {items.length === 0 ? (
              <Empty title={state ? `No ${state} runs` : "No runs yet"}>
                Runs start from a schedule, a webhook, the API or a DAG's Trigger button.
              </Empty>
            ) : (
              <Table
                columns={["State", ...(dagId ? [] : ["DAG"]), "Run", "Logical date", "Trigger", "Duration", "Tasks"]}
              >
                {items.map((run) => (
                  <RunRow key={`${run.dagId}/${run.runId}`} run={run} withDag={!dagId} />
                ))}
              </Table>
            )}
            <Pager paging={paging} nextCursor={nextCursor} labels={["Newer", "Older"]} />
          </>
        )}
      </Loaded>
    </Card>
  );
}

export function RunsPage(): ReactNode {
  return (
    <>
      <PageHead title="Runs" />
      <RunList />
    </>
  );
}

export function RunsTab(): ReactNode {
  return <RunList dagId={usePageDag().dagId} />;
}
