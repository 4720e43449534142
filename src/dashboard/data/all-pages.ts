import type { Page } from "bide/client";

export async function allPages<Item>(
  read: (cursor: string | undefined) => Promise<Page<Item> & { stale?: true }>,
): Promise<{ items: Item[]; stale?: true }> {
  const items: Item[] = [];
  let cursor: string | undefined;
  let stale: true | undefined;
  do {
    const page = await read(cursor);
    items.push(...page.items);
    stale ??= page.stale;
    cursor = page.nextCursor ?? undefined;
  } while (cursor !== undefined);
  return { items, stale };
}
