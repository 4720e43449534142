import { useSyncExternalStore } from "react";

const listeners = new Set<() => void>();
let nowMs = Date.now();

// One timer for the page, so that all its countdowns move together.
setInterval(() => {
  nowMs = Date.now();
  for (const listener of listeners) listener();
}, 1000);

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export const useNow = (): number => useSyncExternalStore(subscribe, () => nowMs);
