import { useMutation } from "@tanstack/react-query";
import { useLocation, useNavigate } from "@tanstack/react-router";
import type { ReactNode } from "react";
import { ActionButton } from "../actions/action-button.tsx";
import { setOutcome } from "../actions/outcome.ts";
import { type Search, useSearchValue } from "../data/use-search-value.ts";

declare module "@tanstack/react-router" {
  interface HistoryState {
    /** The cursors of the pages between the first and this one. A shared link has none, and leads back to the first. */
    trail?: string[];
    /** The trail leaves out pages at its start. */
    hasGap?: boolean;
  }
}

/** Of the page in the address. One page at a time, so that keeping a list fresh costs one request. */
export const useCursor = (): string | undefined => useSearchValue("cursor")[0];

type PagerLabels = [first: string, back: string, forward: string];
export const BY_AGE: PagerLabels = ["Newest", "Newer", "Older"];
const BY_NAME: PagerLabels = ["First", "Previous", "Next"];

export interface PagerOptions {
  labels?: PagerLabels;
  /** For a list whose end matters: gives the cursors of its last pages, in order. */
  findLast?: () => Promise<string[]>;
}

export function Pager({
  nextCursor,
  labels = BY_NAME,
  findLast,
}: PagerOptions & { nextCursor: string | null }): ReactNode {
  const navigate = useNavigate();
  const cursor = useCursor();
  const { trail, hasGap } = useLocation({ select: ({ state }) => state });
  const last = useMutation({
    mutationFn: findLast,
    onError: ({ message }) => setOutcome({ text: message, failed: true }),
  });
  if (cursor === undefined && nextCursor === null) return null;
  const go = (to: string | undefined, before: string[], skips = hasGap && to !== undefined): void =>
    void navigate({
      to: ".",
      search: (old: Search) => ({ ...old, cursor: to }),
      state: { trail: before, hasGap: skips },
      resetScroll: false,
    });
  return (
    <div className="card-foot">
      <button className="button" disabled={!cursor} onClick={() => go(trail?.at(-1), trail?.slice(0, -1) ?? [])}>
        {cursor && (!trail || (hasGap && trail.length === 0)) ? labels[0] : labels[1]}
      </button>
      <div className="row">
        <button
          className="button"
          disabled={nextCursor === null}
          // While a page loads, the one before it still shows, and its next page is this one.
          onClick={() =>
            nextCursor && nextCursor !== cursor && go(nextCursor, cursor ? [...(trail ?? []), cursor] : [])
          }
        >
          {labels[2]}
        </button>
        {findLast && (
          <ActionButton
            className="button"
            disabled={nextCursor === null || last.isPending}
            onClick={() =>
              last.mutate(undefined, { onSuccess: (cursors) => go(cursors.at(-1), cursors.slice(0, -1), true) })
            }
          >
            Last
          </ActionButton>
        )}
      </div>
    </div>
  );
}
