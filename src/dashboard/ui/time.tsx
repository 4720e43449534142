import type { ReactNode } from "react";
import {
  elapsedMs,
  formatRelative,
  formatSeconds,
  formatSpan,
  formatTime,
  type Timed,
  type TimeStyle,
} from "../format/time.ts";
import { useNow } from "./use-now.ts";

function Stamp({ at, children }: { at: string; children: ReactNode }): ReactNode {
  return (
    <time className="nowrap" dateTime={at} title={formatTime(at, "full")}>
      {children}
    </time>
  );
}

export function Time({ at, as, zone }: { at: string; as?: TimeStyle; zone?: string }): ReactNode {
  return <Stamp at={at}>{formatTime(at, as, zone)}</Stamp>;
}

/** "in 4m 12s" or "3h ago". */
export function Relative({ at }: { at: string }): ReactNode {
  return <Stamp at={at}>{formatRelative(at, useNow())}</Stamp>;
}

/** Like Relative, for something that should happen at `at` and has not yet. */
export function Countdown({ at }: { at: string }): ReactNode {
  const leftMs = Date.parse(at) - useNow();
  return <Stamp at={at}>{leftMs < 1000 ? "any moment" : `in ${formatSeconds(leftMs)}`}</Stamp>;
}

export function Elapsed({ of }: { of: Timed }): ReactNode {
  const ms = elapsedMs(of, useNow());
  if (ms === null) return "–";
  return of.endedAt === null ? formatSeconds(ms) : formatSpan(ms);
}
