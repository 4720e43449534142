import { type ReactNode, useMemo, useState } from "react";
import { formatCount } from "../format/words.ts";

/** Laying out a megabyte of text takes seconds, so that waits until it is asked for. */
const SHOWN_AT_FIRST = 10_000;

export function Json({ value }: { value: unknown }): ReactNode {
  const text = useMemo(() => JSON.stringify(value, null, 2), [value]);
  const [whole, setWhole] = useState(false);
  const cut = !whole && text.length > SHOWN_AT_FIRST;
  return (
    <>
      <pre className="code" tabIndex={0}>
        {cut ? `${text.slice(0, SHOWN_AT_FIRST)}…` : text}
      </pre>
      {cut && (
        <button className="button" onClick={() => setWhole(true)}>
          Show all {formatCount(text.length)} characters
        </button>
      )}
    </>
  );
}
