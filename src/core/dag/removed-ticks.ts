// What is kept of ticks whose runs were pruned or deleted.
import { NEVER } from "../../engine/kernel/store.ts";
import type { DagState } from "./state.ts";

/** Keeps what is needed so that removing a tick's run never makes that tick run again. */
export function noteRemovedTick(state: DagState, tick: number, previousTick: number): void {
  const { meta } = state;
  meta.removedTicks = {
    from: Math.min(meta.removedTicks?.from ?? tick, tick),
    to: Math.max(meta.removedTicks?.to ?? tick, tick),
  };
  state.metaChanged = true;
  const cursor = meta.schedule?.cursor ?? NEVER;
  if (tick <= cursor) return;
  const ranges = (meta.removedAhead = meta.removedAhead?.filter(([, to]) => to > cursor) ?? []);
  const adjoining = ranges.find(([, to]) => to === previousTick);
  if (adjoining) adjoining[1] = tick;
  else ranges.push([tick, tick]);
}

/** A tick that catchup has not reached can only have been removed after a backfill ran it. */
export function wasRemoved({ meta }: DagState, tick: number): boolean {
  return meta.removedAhead?.some(([from, to]) => from <= tick && tick <= to) ?? false;
}

export function mayHaveBeenRemoved({ meta: { removedTicks } }: DagState, from: number, to: number): boolean {
  return removedTicks !== undefined && from <= removedTicks.to && to >= removedTicks.from;
}
