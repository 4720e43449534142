import { limits } from "../contract/limits.ts";
import type { Call } from "../contract/routes/index.ts";
import type { Page } from "../contract/views/common.ts";
import type { PageQuery } from "../history/queries/keyset.ts";
import { ask, type OperationId } from "../operations/index.ts";
import type { Scope } from "../operations/service.ts";
import { ACTOR, type Driver } from "./driver.ts";
import { memoryQueries } from "./memory-queries.ts";

/** How the kit's methods reach the operations. Each call also does all the work that is due. */
export class Operator {
  readonly #driver: Driver;

  constructor(driver: Driver) {
    this.#driver = driver;
  }

  act<Result>(operation: (scope: Scope) => Promise<Result>): Promise<Result> {
    const history = memoryQueries(this.#driver.platform.history);
    return this.#driver.act((service) => operation({ ...service, history, actor: ACTOR }));
  }

  readonly ask = <Id extends OperationId>(id: Id, call: Call<Id>): ReturnType<typeof ask<Id>> =>
    this.act((scope) => ask(scope, id, call));
}

/** Every item of a list. A page that is `stale` is asked for again: in the kit, history always catches up in the end. */
export async function allItems<Item>(
  list: (page: PageQuery) => Promise<Page<Item> & { stale?: true }>,
): Promise<Item[]> {
  let items: Item[] = [];
  for (let cursor: string | undefined; ;) {
    const page = await list({ cursor, limit: limits.pageSize });
    if (page.stale) continue;
    items = items.concat(page.items);
    if (page.nextCursor === null) return items;
    cursor = page.nextCursor;
  }
}
