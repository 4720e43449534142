// Every paged list: its page is in the address, and its rows keep their places while someone points at them.
import { keepPreviousData, useQuery, type UseQueryResult } from "@tanstack/react-query";
import type { Page } from "bide/client";
import { type ReactNode, useState } from "react";
import { Loaded } from "../ui/feedback.tsx";
import { Pager, type PagerOptions, useCursor } from "./pager.tsx";

/** `question` tells a page's later answers from those of another page or filter. */
type Answer<Data> = Data & { question: string };

export type ListQuery<Data> = UseQueryResult<Answer<Data>>;

/** `filter` holds all that `read` depends on. */
export function useList<Data extends Page<unknown>>(
  filter: unknown[],
  read: (cursor: string | undefined) => Promise<Data>,
): ListQuery<Data> {
  const cursor = useCursor();
  const queryKey = [...filter, cursor];
  return useQuery({
    queryKey,
    queryFn: async () => ({ ...(await read(cursor)), question: JSON.stringify(queryKey) }),
    placeholderData: keepPreviousData,
  });
}

interface RowsProps<Item> extends PagerOptions {
  keyOf: (item: Item) => string;
  empty: ReactNode;
  /** A row that has left the list, and only keeps its place, is no longer brought up to date. */
  children: (items: Item[], hasLeft: (item: Item) => boolean) => ReactNode;
}

function Rows<Item>({
  page,
  keyOf,
  empty,
  children,
  ...pager
}: RowsProps<Item> & { page: Answer<Page<Item>> }): ReactNode {
  const [pointing, setPointing] = useState(false);
  const [inDialog, setInDialog] = useState(false);
  const [kept, keep] = useState({ page, shown: page });
  const holds = (pointing || inDialog) && kept.shown.question === page.question && kept.shown.items.length > 0;
  const latest = new Map(page.items.map((item) => [keyOf(item), item]));
  if (kept.page !== page || (!holds && kept.shown !== page)) {
    const inPlace = kept.shown.items.map((item) => latest.get(keyOf(item)) ?? item);
    keep({ page, shown: holds ? { ...kept.shown, items: inPlace } : page });
  }
  const { items, nextCursor } = kept.shown;
  const isBehind = items.map(keyOf).join("\n") !== page.items.map(keyOf).join("\n");
  return (
    <div
      className="list"
      onPointerMove={() => setPointing(true)}
      onPointerLeave={() => setPointing(false)}
      onFocus={({ target }) => setInDialog(target.closest("dialog") !== null)}
      onBlur={() => setInDialog(false)}
    >
      {isBehind && (
        <div className="list-changed">
          <button className="button" onClick={() => keep({ page, shown: page })}>
            This list has changed. Update it
          </button>
        </div>
      )}
      {items.length > 0 ? children(items, (item) => !latest.has(keyOf(item))) : empty}
      <Pager nextCursor={nextCursor} {...pager} />
    </div>
  );
}

export function List<Item>({ query, ...rows }: RowsProps<Item> & { query: ListQuery<Page<Item>> }): ReactNode {
  return <Loaded query={query}>{(page) => <Rows page={page} {...rows} />}</Loaded>;
}
