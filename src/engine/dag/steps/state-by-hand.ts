// Reading and setting a DAG's state from outside its tasks.
import type { DagCommands, InputOf } from "../../../contract/commands.ts";
import type { Page } from "../../../contract/views/common.ts";
import type { StateEntry } from "../../../contract/views/steps.ts";
import { Refusal } from "../../kernel/refusal.ts";
import { show } from "../../kernel/values/show.ts";
import { iso } from "../../kernel/values/text.ts";
import type { StateValue } from "../books/shared-state.ts";
import type { Dag } from "../dag.ts";

const PAGE_LENGTH = 4 * 1024 * 1024;
const ROWS_PER_READ = 50;

const describe = ({ key, json, version, at, by }: StateValue): StateEntry => ({
  key,
  value: JSON.parse(json),
  version,
  updatedAt: iso(at),
  updatedBy: by,
});

export function getState(dag: Dag, { key }: InputOf<DagCommands["getState"]>): StateEntry {
  const present = dag.state.get(key);
  if (!present) throw new Refusal("not_found", `The state of DAG "${dag.id}" has no key ${show(key)}.`);
  return describe(present);
}

export function listState(
  dag: Dag,
  { prefix = "", cursor, limit }: InputOf<DagCommands["listState"]>,
): Page<StateEntry> {
  const items: StateEntry[] = [];
  for (let length = 0, rows; (rows = dag.state.list(prefix, cursor, ROWS_PER_READ)).length > 0;) {
    for (const row of rows) {
      if (items.length === limit || length > PAGE_LENGTH) return { items, nextCursor: cursor ?? null };
      items.push(describe(row));
      length += row.json.length;
      cursor = row.key;
    }
  }
  return { items, nextCursor: null };
}

export function setState(
  dag: Dag,
  { key, json, ifVersion, actor }: InputOf<DagCommands["setState"]>,
): StateEntry | null {
  const before = json === null ? getState(dag, { key }) : dag.state.get(key);
  if (ifVersion !== undefined && ifVersion !== (before?.version ?? 0)) {
    throw new Refusal("conflict", `The key ${show(key)} has changed since version ${ifVersion}. Read it again.`);
  }
  // Values stay out of the trail, since a cursor can be a credential.
  dag.audit(actor, json === null ? "state.delete" : "state.set", `The key ${JSON.stringify(key)}`);
  dag.state.set(key, json, { by: actor });
  return json === null ? null : getState(dag, { key });
}
