import type { StateEntry } from "bide/client";
import { Plus } from "lucide-react";
import { type ReactNode, useMemo, useState } from "react";
import { DialogButton } from "../../actions/dialog.tsx";
import { api } from "../../data/api.ts";
import { useIsOperator } from "../../data/session.ts";
import { SearchBox, useSearchText } from "../../lists/filters.tsx";
import { List, useList } from "../../lists/list.tsx";
import { Empty } from "../../ui/feedback.tsx";
import { Json } from "../../ui/json.tsx";
import { Card } from "../../ui/layout.tsx";
import { Relative } from "../../ui/time.tsx";
import { usePageDag } from "./dag-context.ts";
import { AddStateForm, DeleteStateForm, EditStateForm } from "./state-forms.tsx";

const ONE_LINE = 120;

function Value({ value }: { value: unknown }): ReactNode {
  const text = useMemo(() => JSON.stringify(value), [value]);
  const [isOpen, setOpen] = useState(false);
  if (text.length <= ONE_LINE) return <code className="wrap">{text}</code>;
  return (
    <details onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary className="mono clip">{text.slice(0, ONE_LINE)}…</summary>
      {isOpen && <Json value={value} />}
    </details>
  );
}

function Entry({ entry, hasLeft }: { entry: StateEntry; hasLeft: boolean }): ReactNode {
  const { dagId } = usePageDag();
  const isOperator = useIsOperator();
  return (
    <li className="card-body state-entry divided" aria-label={entry.key}>
      <div className="stack tight" data-left={hasLeft}>
        <strong className="wrap">{entry.key}</strong>
        <Value value={entry.value} />
        <p className="muted small wrap">
          Set <Relative at={entry.updatedAt} /> by {entry.updatedBy}
        </p>
      </div>
      {isOperator && (
        <div className="row">
          <DialogButton label="Edit" offered={!hasLeft}>
            <EditStateForm dagId={dagId} entry={entry} />
          </DialogButton>
          <DialogButton label="Delete" offered={!hasLeft}>
            <DeleteStateForm dagId={dagId} entry={entry} />
          </DialogButton>
        </div>
      )}
    </li>
  );
}

export function StateTab(): ReactNode {
  const { dagId, removed } = usePageDag();
  const prefix = useSearchText();
  const state = useList(["state", dagId, prefix], (cursor) => api.listState(dagId, { prefix, cursor, limit: 20 }));
  const empty = prefix ? (
    <Empty title="No key starts with this" />
  ) : (
    <Empty title="No state">
      What a task stores with <code>state.set</code>, such as a cursor, outlives its run and appears here.
    </Empty>
  );
  const tools = (
    <div className="row">
      <SearchBox label="Start of a key" />
      <DialogButton label="Add key" icon={<Plus />} offered={useIsOperator() && !removed}>
        <AddStateForm dagId={dagId} />
      </DialogButton>
    </div>
  );
  return (
    <Card title="State" aside={tools}>
      <List query={state} keyOf={({ key }) => key} empty={empty}>
        {(items, hasLeft) => (
          <ul>
            {items.map((entry) => (
              <Entry key={entry.key} entry={entry} hasLeft={hasLeft(entry)} />
            ))}
          </ul>
        )}
      </List>
    </Card>
  );
}
