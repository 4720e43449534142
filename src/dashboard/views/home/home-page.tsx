import type { DagSummary } from "bide/client";
import { memo, type ReactNode } from "react";
import { api } from "../../data/api.ts";
import { useSearchValue } from "../../data/use-search-value.ts";
import { looks } from "../../format/states.ts";
import { formatTime } from "../../format/time.ts";
import { plural } from "../../format/words.ts";
import { Chips } from "../../ui/chips.tsx";
import { Empty } from "../../ui/feedback.tsx";
import { Card, PageHead, Table } from "../../ui/layout.tsx";
import { DagLink, RunLink } from "../../ui/links.tsx";
import { List, useList } from "../../lists/list.tsx";
import { SearchBox, useSearchText } from "../../lists/filters.tsx";
import { Badge, Tile } from "../../ui/state.tsx";
import { Relative } from "../../ui/time.tsx";
import { PauseSwitch, scheduleInWords } from "../dag/schedule.tsx";
import { Attention } from "./attention.tsx";

const PAGE_SIZE = 25;
const STRIP_RUNS = 10;
const MAX_TAG_CHIPS = 12;

function RunStrip({ dag: { dagId, recentRuns } }: { dag: DagSummary }): ReactNode {
  return (
    <div className="run-strip">
      {Array.from({ length: STRIP_RUNS - recentRuns.length }, (_, index) => (
        <span key={index} className="tile vacant" />
      ))}
      {recentRuns.toReversed().map(({ runId, state, logicalDate }) => {
        const label = `${formatTime(logicalDate)}: ${looks[state].label}`;
        return (
          <RunLink
            key={runId}
            to={{ dagId, runId }}
            aria-label={label}
            title={label}
            tabIndex={runId === recentRuns[0]?.runId ? 0 : -1}
          >
            <Tile state={state} />
          </RunLink>
        );
      })}
    </div>
  );
}

const DagRow = memo(function DagRow({ dag }: { dag: DagSummary }): ReactNode {
  return (
    <tr>
      <td className="dag-name">
        <div className="row wrap">
          <DagLink dagId={dag.dagId} />
          {dag.tags.map((tag) => (
            <span key={tag} className="tag">
              {tag}
            </span>
          ))}
        </div>
        <div className="muted small clip">
          {dag.removed ? "No longer in the code" : (dag.description ?? plural(dag.taskCount, "task"))}
        </div>
      </td>
      <td className={dag.schedule ? undefined : "muted"}>{scheduleInWords(dag)}</td>
      <td className="dag-next" title={dag.pausedReason ?? undefined}>
        {dag.paused ? <Badge state="paused" /> : dag.nextTick && <Relative at={dag.nextTick} />}
      </td>
      <td>
        <RunStrip dag={dag} />
      </td>
      <td className="dag-switch">
        <PauseSwitch dag={dag} />
      </td>
    </tr>
  );
});

function TagFilter({
  tags,
  chosen,
  onChoose,
}: {
  tags: string[];
  chosen: string | undefined;
  onChoose: (tag: string | undefined) => void;
}): ReactNode {
  if (tags.length <= MAX_TAG_CHIPS)
    return (
      <Chips
        label="Tags"
        options={tags.map((tag) => ({ value: tag, label: tag }))}
        chosen={chosen}
        onChoose={onChoose}
      />
    );
  return (
    <select aria-label="Tag" value={chosen ?? ""} onChange={(event) => onChoose(event.target.value)}>
      <option value="">Any tag</option>
      {tags.map((tag) => (
        <option key={tag}>{tag}</option>
      ))}
    </select>
  );
}

export function HomePage(): ReactNode {
  const search = useSearchText();
  const [tag, setTag] = useSearchValue("tag");
  const dags = useList(["dags", search, tag], (cursor) => api.listDags({ search, tag, cursor, limit: PAGE_SIZE }));
  const filters = (
    <div className="row">
      <TagFilter tags={dags.data?.tags ?? []} chosen={tag} onChoose={setTag} />
      <SearchBox label="Search DAGs" />
    </div>
  );
  const empty =
    search || tag ? (
      <Empty title="No DAG matches">The search looks at ids, descriptions and tags.</Empty>
    ) : (
      <Empty title="No DAGs yet">
        Pass one to <code>createScheduler</code> and it appears here.
      </Empty>
    );
  return (
    <>
      <PageHead title="What needs attention" tabTitle="Home" />
      <Attention />
      <Card title={dags.data ? plural(dags.data.total, "DAG") : "DAGs"} aside={filters}>
        <List query={dags} keyOf={({ dagId }) => dagId} empty={empty}>
          {(items) => (
            <Table className="dag-table" columns={["DAG", "Schedule", "Next tick", "Recent runs", "Active"]}>
              {items.map((dag) => (
                <DagRow key={dag.dagId} dag={dag} />
              ))}
            </Table>
          )}
        </List>
      </Card>
    </>
  );
}
