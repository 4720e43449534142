import type { CSSProperties, ReactNode } from "react";
import { formatSpan } from "../format/time.ts";
import { percent } from "../format/words.ts";

export interface Axis {
  startMs: number;
  totalMs: number;
  ticks: number[];
}

export const barAt = ({ startMs, totalMs }: Axis, fromMs: number, toMs: number): CSSProperties => ({
  left: percent(fromMs - startMs, totalMs),
  width: percent(toMs - fromMs, totalMs),
});

export function Ticks({ axis: { ticks, totalMs }, labelled }: { axis: Axis; labelled?: boolean }): ReactNode {
  return ticks.map((ms) => (
    <span key={ms} className="tick" style={{ left: percent(ms, totalMs) }}>
      {labelled && (ms === 0 ? "0" : formatSpan(ms))}
    </span>
  ));
}
