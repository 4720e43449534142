import { useLocation, useNavigate } from "@tanstack/react-router";
import type { ReactNode } from "react";
import { type Search, useSearchValue } from "../data/use-search-value.ts";

declare module "@tanstack/react-router" {
  interface HistoryState {
    /** The cursors of the pages between the first and this one. A shared link has none, and leads back to the first. */
    trail?: string[];
  }
}

/** Of the page in the address. One page at a time, so that keeping a list fresh costs one request. */
export const useCursor = (): string | undefined => useSearchValue("cursor")[0];

export type PagerLabels = [first: string, back: string, forward: string];
export const BY_AGE: PagerLabels = ["Newest", "Newer", "Older"];
const BY_NAME: PagerLabels = ["First", "Previous", "Next"];

export function Pager({
  nextCursor,
  labels = BY_NAME,
}: {
  nextCursor: string | null;
  labels?: PagerLabels;
}): ReactNode {
  const navigate = useNavigate();
  const cursor = useCursor();
  const trail = useLocation({ select: ({ state }) => state.trail });
  if (cursor === undefined && nextCursor === null) return null;
  const go = (to: string | undefined, before: string[]): void =>
    void navigate({
      to: ".",
      search: (old: Search) => ({ ...old, cursor: to }),
      state: { trail: before },
      resetScroll: false,
    });
  return (
    <div className="card-foot">
      <button className="button" disabled={!cursor} onClick={() => go(trail?.at(-1), trail?.slice(0, -1) ?? [])}>
        {cursor && !trail ? labels[0] : labels[1]}
      </button>
      <button
        className="button"
        disabled={nextCursor === null}
        // While a page loads, the one before it still shows, and its next page is this one.
        onClick={() => nextCursor && nextCursor !== cursor && go(nextCursor, cursor ? [...(trail ?? []), cursor] : [])}
      >
        {labels[2]}
      </button>
    </div>
  );
}
