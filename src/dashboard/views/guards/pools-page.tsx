import { useQuery } from "@tanstack/react-query";
import type { Pool } from "bide/client";
import { type ReactNode, useState } from "react";
import { api } from "../../data/api.ts";
import { useIsOperator } from "../../data/session.ts";
import { formatCount, instanceName, plural } from "../../format/words.ts";
import { Field } from "../../forms/field.tsx";
import { readText } from "../../forms/read-text.ts";
import { DialogButton, DialogForm } from "../../actions/dialog.tsx";
import { Empty, Loaded, Notice } from "../../ui/feedback.tsx";
import { Card, PageHead, Table } from "../../ui/layout.tsx";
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

function AllUsers({ pool }: { pool: Pool }): ReactNode {
  return (
    <>
      <Users title="Holding a slot" state="running" users={pool.holders} total={pool.used} />
      <Users title="Waiting, next in line first" state="waiting" users={pool.waiters} total={pool.waiting} />
    </>
  );
}

function KeyRow({ pool: { name, slots }, share }: { pool: Pool; share: Pool["keys"][number] }): ReactNode {
  const { key, used, waiting, heldUntil } = share;
  const [isOpen, setOpen] = useState(false);
  const users = useQuery({ queryKey: ["pool", name, key], queryFn: () => api.getPool(name, { key }), enabled: isOpen });
  return (
    <>
      <tr>
        <td className="wrap">
          <details onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
            <summary>{key}</summary>
          </details>
          {heldUntil && (
            <div className="toned" data-tone="wait">
              Held back. Goes on <Countdown at={heldUntil} />
            </div>
          )}
        </td>
        <td className="nowrap">
          {used} of {slots}
        </td>
        <td>{formatCount(waiting)}</td>
      </tr>
      {isOpen && (
        <tr>
          <td colSpan={3} className="key-users">
            <div className="stack tight">
              <Loaded query={users}>{(pool) => <AllUsers pool={pool} />}</Loaded>
            </div>
          </td>
        </tr>
      )}
    </>
  );
}

/** As many as the API lists. */
const KEYS_LISTED = 100;

function Keys({ pool }: { pool: Pool }): ReactNode {
  const { keys } = pool;
  if (keys.length === 0) return null;
  return (
    <div className="stack tight pool-keys">
      <h3>By key</h3>
      <p className="muted small">
        Each key has the pool's slots and rate limit to itself.
        {keys.length >= KEYS_LISTED && ` These are the first ${KEYS_LISTED}.`}
      </p>
      <Table className="key-table small" columns={["Key", "In use", "Waiting"]}>
        {keys.map((share) => (
          <KeyRow key={share.key} pool={pool} share={share} />
        ))}
      </Table>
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
              {used} of {plural(slots, "slot")} in use{pool.keys.length > 0 && " without a key"}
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
            A reschedule holds back {pool.keys.length > 0 ? "the tasks without a key" : "the whole pool"}. It goes on{" "}
            <Countdown at={heldUntil} />.
          </Notice>
        )}
        <AllUsers pool={pool} />
        <Keys pool={pool} />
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
