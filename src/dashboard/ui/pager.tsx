import { type ReactNode, useState } from "react";

export interface Paging {
  cursor: string | undefined;
  back: (() => void) | undefined;
  forward: (cursor: string) => void;
}

/** One page at a time, so that keeping a list fresh costs one request. A new `filter` starts from the top. */
export function usePaging(filter = ""): Paging {
  const [trail, setTrail] = useState({ filter, cursors: [] as string[] });
  const cursors = trail.filter === filter ? trail.cursors : [];
  return {
    cursor: cursors.at(-1),
    back: cursors.length > 0 ? () => setTrail({ filter, cursors: cursors.slice(0, -1) }) : undefined,
    forward: (cursor) => setTrail({ filter, cursors: [...cursors, cursor] }),
  };
}

interface PagerProps {
  paging: Paging;
  nextCursor: string | null;
  labels?: [back: string, forward: string];
}

export function Pager({ paging, nextCursor, labels = ["Previous", "Next"] }: PagerProps): ReactNode {
  if (!paging.back && nextCursor === null) return null;
  return (
    <div className="card-foot">
      <button className="button" disabled={!paging.back} onClick={paging.back}>
        {labels[0]}
      </button>
      <button
        className="button"
        disabled={nextCursor === null}
        onClick={() => nextCursor !== null && paging.forward(nextCursor)}
      >
        {labels[1]}
      </button>
    </div>
  );
}
