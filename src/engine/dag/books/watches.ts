import type { Asker } from "../../../contract/steps.ts";
import type { ObjectState } from "../../kernel/storage/object-state.ts";
import { listJson, NEVER, putJson } from "../../kernel/storage/store.ts";
import { prefixes, sortableDate } from "../storage/keys.ts";
import type { Retention } from "../storage/retention.ts";

type Owner = ObjectState & { retention: Retention };

const prefixOf = (logicalDate: number): string => `${prefixes.watches}${sortableDate(logicalDate)}/`;
const keyOf = (logicalDate: number, { dagId, id, step }: Asker): string =>
  `${prefixOf(logicalDate)}${dagId}/${id}/${encodeURIComponent(step)}`;

/** The tasks of other DAGs that wait for one of this DAG's runs to succeed, by its logical date. */
export class Watches {
  readonly #state: Owner;
  /** So that a run's end looks nothing up in a DAG that nobody waits for. */
  #mayHaveAny: boolean | undefined;

  constructor(state: Owner) {
    this.#state = state;
  }

  add(logicalDate: number, asker: Asker): void {
    const key = keyOf(logicalDate, asker);
    if (this.#state.retention.recall(key) !== undefined) return;
    putJson(this.#state.store, key, asker);
    this.#mayHaveAny = true;
  }

  /** It is remembered for a while, since it can overtake the watch or a repeat of that. */
  remove(logicalDate: number, asker: Asker): void {
    const key = keyOf(logicalDate, asker);
    if (this.#state.retention.isFirstSight(key)) this.#state.store.delete(key);
  }

  take(logicalDate: number): Asker[] {
    const { store } = this.#state;
    if (!(this.#mayHaveAny ??= store.list({ prefix: prefixes.watches, limit: 1 }).length > 0)) return [];
    const rows = listJson<Asker>(store, { prefix: prefixOf(logicalDate), limit: NEVER });
    for (const [key] of rows) store.delete(key);
    return rows.map(([, asker]) => asker);
  }
}
