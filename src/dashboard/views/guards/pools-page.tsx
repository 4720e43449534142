import { useQuery } from "@tanstack/react-query";
import type { Pool } from "bide/client";
import type { ReactNode } from "react";
import { api } from "../../data/api.ts";
import { useIsOperator } from "../../data/session.ts";
import { formatCount, instanceName, plural } from "../../format/words.ts";
import { Field } from "../../forms/field.tsx";
import { readText } from "../../forms/read-form.ts";
import { DialogButton, DialogForm } from "../../ui/dialog.tsx";
import { Empty, Loaded, Notice } from "../../ui/feedback.tsx";
import { Card, PageHead } from "../../ui/layout.tsx";
import { RunLink } from "../../ui/links.tsx";
import { Pips } from "../../ui/meter.tsx";
import { Pager, usePaging } from "../../ui/pager.tsx";
import { Glyph } from "../../ui/state.tsx";
import { Countdown, Elapsed } from "../../ui/time.tsx";

function Resize({ pool }: { pool: Pool }): ReactNode {
  if (!useIsOperator()) return null;
  const resize = (form: FormData): Promise<Pool> => {
    const slots = readText(form, "slots");
    return api.resizePool(pool.name, slots === undefined ? null : Number(slots));
  };
  return (
    <DialogButton label="Resize">
      <DialogForm title={`Resize ${pool.name}`} submitLabel="Resize" onSubmit={resize}>
        <Field
          label="Slots"
          hint={`Left blank, it goes back to the ${pool.definedSlots} in the code. With 0, no task starts.`}
        >
          {(labelled) => <input {...labelled} name="slots" type="number" min={0} defaultValue={pool.slots} />}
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
  const paging = usePaging();
  const pools = useQuery({
    queryKey: ["pools", paging.cursor],
    queryFn: () => api.listPools({ cursor: paging.cursor, limit: 12 }),
  });
  return (
    <>
      <PageHead title="Pools">
        <p className="muted">A pool caps how many of its tasks run at once, across all DAGs.</p>
      </PageHead>
      <Loaded query={pools}>
        {({ items, nextCursor }) => (
          <>
            {items.length === 0 && (
              <div className="card">
                <Empty title="No pools">
                  Declare <code>pools</code> in <code>createScheduler</code> and they appear here.
                </Empty>
              </div>
            )}
            <div className="cards">
              {items.map((pool) => (
                <PoolCard key={pool.name} pool={pool} />
              ))}
            </div>
            <Pager paging={paging} nextCursor={nextCursor} />
          </>
        )}
      </Loaded>
    </>
  );
}
