import type { Pool } from "bide/client";
import type { ReactNode } from "react";
import { api } from "../../data/api.ts";
import { useIsOperator } from "../../data/session.ts";
import { formatCount, instanceName, plural } from "../../format/words.ts";
import { Field } from "../../forms/field.tsx";
import { readText } from "../../forms/read-text.ts";
import { DialogButton, DialogForm } from "../../actions/dialog.tsx";
import { Empty, Notice } from "../../ui/feedback.tsx";
import { Card, PageHead } from "../../ui/layout.tsx";
import { RunLink } from "../../ui/links.tsx";
import { Pips } from "../../ui/meter.tsx";
import { List, useList } from "../../lists/list.tsx";
import { Glyph } from "../../ui/state.tsx";
import { Countdown, Elapsed } from "../../ui/time.tsx";

function Resize({ pool }: { pool: Pool }): ReactNode {
  if (!useIsOperator()) return null;
  const resize = async (form: FormData): Promise<string> => {
    const slots = readText(form, "slots");
    const resized = await api.resizePool(pool.name, slots === undefined ? null : Number(slots));
    return `${pool.name} now has ${plural(resized.slots, "slot")}.`;
  };
  return (
    <DialogButton label="Resize">
      <DialogForm title={`Resize ${pool.name}`} submitLabel="Resize" onSubmit={resize}>
        <Field
          name="slots"
          label="Slots"
          hint={`Left blank, it goes back to the ${pool.definedSlots} in the code. With 0, no task starts.`}
        >
          {(labelled) => <input {...labelled} type="number" min={0} defaultValue={pool.slots} />}
        </Field>
      </DialogForm>
    </DialogButton>
  );
}

function Users({
  title,
  state,
  users,
  total,
}: {
  title: string;
  state: "running" | "waiting";
  users: Pool["holders"];
  total: number;
}): ReactNode {
  if (users.length === 0) return null;
  return (
    <div className="stack tight">
      <h3>{title}</h3>
      <ul className="items small">
        {users.map((user) => (
          <li key={`${user.dagId}/${user.runId}/${instanceName(user)}`}>
            <RunLink to={user}>
              <Glyph state={state} />
              <span className="clip">
                {user.dagId} / {instanceName(user)} <span className="muted">{user.runId}</span>
              </span>
              <span className="muted nowrap">
                <Elapsed of={{ startedAt: user.since, endedAt: null }} />
              </span>
            </RunLink>
          </li>
        ))}
      </ul>
      {total > users.length && <p className="muted small">And {formatCount(total - users.length)} more.</p>}
    </div>
  );
}

function PoolCard({ pool }: { pool: Pool }): ReactNode {
  const { slots, definedSlots, used, waiting, rateLimit, heldUntil } = pool;
  return (
    <Card title={pool.name} aside={<Resize pool={pool} />}>
      <div className="card-body stack">
        <div className="stack tight">
          <p className="meta">
            <strong>
              {used} of {plural(slots, "slot")} in use
            </strong>
            <span>{formatCount(waiting)} waiting</span>
            {slots !== definedSlots && <span>Resized from {definedSlots}</span>}
            {rateLimit && (
              <span>
                At most {plural(rateLimit.limit, "start")} in {rateLimit.per}
              </span>
            )}
          </p>
          <Pips used={used} total={slots} tone="busy" />
        </div>
        {heldUntil && (
          <Notice tone="wait">
            A reschedule holds back the whole pool. It goes on <Countdown at={heldUntil} />.
          </Notice>
        )}
        <Users title="Holding a slot" state="running" users={pool.holders} total={used} />
        <Users title="Waiting, next in line first" state="waiting" users={pool.waiters} total={waiting} />
      </div>
    </Card>
  );
}

export function PoolsPage(): ReactNode {
  const pools = useList(["pools"], (cursor) => api.listPools({ cursor, limit: 12 }));
  const empty = (
    <div className="card">
      <Empty title="No pools">
        Declare <code>pools</code> in <code>createScheduler</code> and they appear here.
      </Empty>
    </div>
  );
  return (
    <>
      <PageHead title="Pools">
        <p className="muted">A pool caps how many of its tasks run at once, across all DAGs.</p>
      </PageHead>
      <List query={pools} keyOf={({ name }) => name} empty={empty}>
        {(items) => (
          <div className="cards">
            {items.map((pool) => (
              <PoolCard key={pool.name} pool={pool} />
            ))}
          </div>
        )}
      </List>
    </>
  );
}
