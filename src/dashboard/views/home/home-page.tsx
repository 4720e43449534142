import { keepPreviousData, useQuery } from "@tanstack/react-query";
import type { DagSummary } from "bide/client";
import { memo, type ReactNode } from "react";
import { limits } from "../../../contract/limits.ts";
import { api } from "../../data/api.ts";
import { useSearchValue } from "../../data/use-search-value.ts";
import { looks } from "../../format/states.ts";
import { formatTime } from "../../format/time.ts";
import { plural } from "../../format/words.ts";
import { Chips } from "../../ui/chips.tsx";
import { Empty, Loaded } from "../../ui/feedback.tsx";
import { Card, PageHead, Table } from "../../ui/layout.tsx";
import { DagLink, RunLink } from "../../ui/links.tsx";
import { Pager, usePaging } from "../../ui/pager.tsx";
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
  const [search, setSearch] = useSearchValue("q");
  const [tag, setTag] = useSearchValue("tag");
  const paging = usePaging(JSON.stringify([search, tag]));
  const query = { search: search?.trim(), tag, cursor: paging.cursor, limit: PAGE_SIZE };
  const dags = useQuery({
    queryKey: ["dags", query],
    queryFn: () => api.listDags(query),
    placeholderData: keepPreviousData,
  });
  const filters = (
    <div className="row">
      <TagFilter tags={dags.data?.tags ?? []} chosen={tag} onChoose={setTag} />
      <input
        type="search"
        aria-label="Search DAGs"
        placeholder="Search DAGs"
        maxLength={limits.keyLength}
        defaultValue={search}
        onChange={(event) => setSearch(event.target.value)}
      />
    </div>
  );
  return (
    <>
      <PageHead title="What needs attention" tabTitle="Home" />
      <Attention />
      <Card title={dags.data ? plural(dags.data.total, "DAG") : "DAGs"} aside={filters}>
        <Loaded query={dags}>
          {({ items, nextCursor }) =>
            items.length > 0 ? (
              <>
                <Table className="dag-table" columns={["DAG", "Schedule", "Next tick", "Recent runs", "Active"]}>
                  {items.map((dag) => (
                    <DagRow key={dag.dagId} dag={dag} />
                  ))}
                </Table>
                <Pager paging={paging} nextCursor={nextCursor} />
              </>
            ) : search || tag ? (
              <Empty title="No DAG matches">The search looks at ids, descriptions and tags.</Empty>
            ) : (
              <Empty title="No DAGs yet">
                Pass one to <code>createScheduler</code> and it appears here.
              </Empty>
            )
          }
        </Loaded>
      </Card>
    </>
  );
}
