import { notifyManager } from "@tanstack/react-query";
import { useSyncExternalStore } from "react";
import { queries } from "./api.ts";

const cache = queries.getQueryCache();

// Batched, since the cache also changes while a component renders.
const subscribe = (onChange: () => void): (() => void) => cache.subscribe(notifyManager.batchCalls(onChange));

const anyIsStale = (): boolean =>
  cache.findAll({ type: "active" }).some(({ state }) => (state.data as { stale?: boolean } | null | undefined)?.stale);

/** Whether the API has marked anything on the page `stale`. A query that joins answers must pass the mark on. */
export const useStaleHistory = (): boolean => useSyncExternalStore(subscribe, anyIsStale);
