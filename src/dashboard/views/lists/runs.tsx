import type { RunSummary } from "bide/client";
import { memo, type ReactNode } from "react";
import { runStates } from "../../../contract/states.ts";
import { api } from "../../data/api.ts";
import { Empty } from "../../ui/feedback.tsx";
import { Card, PageHead, Table } from "../../ui/layout.tsx";
import { DagLink, RunLink } from "../../ui/links.tsx";
import { List, useList } from "../../lists/list.tsx";
import { BY_AGE } from "../../lists/pager.tsx";
import {
  DayRange,
  SearchBox,
  useDayRange,
  useLinkedFilter,
  useSearchText,
  useStateFilter,
} from "../../lists/filters.tsx";
import { Badge, StateCounts } from "../../ui/state.tsx";
import { Elapsed, Relative, Time } from "../../ui/time.tsx";
import { usePageDag } from "../dag/dag-context.ts";
import { Traits } from "../run/traits.tsx";

const RunRow = memo(function RunRow({
  run,
  withDag,
  hasLeft,
}: {
  run: RunSummary;
  withDag: boolean;
  hasLeft: boolean;
}): ReactNode {
  return (
    <tr data-left={hasLeft}>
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
        <div className="row run-traits">
          <Traits run={run} />
          {run.priority !== 0 && <span className="tag">Priority {run.priority}</span>}
        </div>
      </td>
      <td>
        <Time at={run.logicalDate} />
      </td>
      <td className="muted">{run.trigger}</td>
      <td className="nowrap">
        {run.state === "queued" && run.runAt ? (
          <span className="muted">
            Due <Relative at={run.runAt} />
          </span>
        ) : (
          <Elapsed of={run} />
        )}
      </td>
      <td className="nowrap">
        <StateCounts counts={run.taskCounts} />
      </td>
    </tr>
  );
});

const keyOf = ({ dagId, runId }: RunSummary): string => `${dagId}/${runId}`;

function RunList({ dagId }: { dagId?: string }): ReactNode {
  const [state, stateChips] = useStateFilter(runStates);
  const [key, keyChip] = useLinkedFilter("key", "Key");
  const [label, labelChip] = useLinkedFilter("label", "Label");
  const filter = { state: state && [state], key, label, search: useSearchText(), ...useDayRange() };
  const runs = useList(["runs", dagId, filter], (cursor) => api.listRuns({ ...filter, dagId, cursor, limit: 30 }));
  const empty = Object.values(filter).some(Boolean) ? (
    <Empty title="No run matches">
      The search looks at the start of run ids and keys, and the dates are logical dates.
    </Empty>
  ) : (
    <Empty title="No runs yet">Runs start from a schedule, a webhook, the API or a DAG's Trigger button.</Empty>
  );
  const filters = (
    <div className="row">
      {keyChip}
      {labelChip}
      {stateChips}
      <DayRange />
      <SearchBox label="Search run ids and keys" />
    </div>
  );
  return (
    <Card title="Newest first" aside={filters}>
      <List query={runs} keyOf={keyOf} empty={empty} labels={BY_AGE}>
        {(items, hasLeft) => (
          <Table columns={["State", ...(dagId ? [] : ["DAG"]), "Run", "Logical date", "Trigger", "Duration", "Tasks"]}>
            {items.map((run) => (
              <RunRow key={keyOf(run)} run={run} withDag={!dagId} hasLeft={hasLeft(run)} />
            ))}
          </Table>
        )}
      </List>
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
