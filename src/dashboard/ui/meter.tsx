// Both only illustrate numbers that stand beside them in words.
import type { ReactNode } from "react";
import type { Tone } from "../format/states.ts";
import { percent } from "../format/words.ts";

export function Meter({ parts, total }: { parts: { count: number; tone: Tone }[]; total: number }): ReactNode {
  return (
    <div className="meter" aria-hidden>
      {parts.map(
        ({ count, tone }, index) =>
          count > 0 && <span key={index} data-tone={tone} style={{ width: percent(count, total) }} />,
      )}
    </div>
  );
}

const MAX_PIPS = 24;

/** `used` of `total`, as marks that can be counted while there are few. */
export function Pips({ used, total, tone }: { used: number; total: number; tone: Tone }): ReactNode {
  if (total > MAX_PIPS) return <Meter parts={[{ count: used, tone }]} total={total} />;
  return (
    <div className="pips" data-tone={tone} aria-hidden>
      {Array.from({ length: total }, (_, index) => (
        <span key={index} className={index < used ? "filled" : undefined} />
      ))}
    </div>
  );
}
