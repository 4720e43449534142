import { useSyncExternalStore } from "react";

interface Store<Value> {
  set: (value: Value) => void;
  useValue: () => Value;
}

/** A value that lives outside React, and that components follow. */
export function createStore<Value>(value: Value): Store<Value> {
  const listeners = new Set<() => void>();
  function subscribe(listener: () => void): () => void {
    listeners.add(listener);
    return () => listeners.delete(listener);
  }
  return {
    set(latest) {
      value = latest;
      for (const listener of listeners) listener();
    },
    useValue: () => useSyncExternalStore(subscribe, () => value),
  };
}
