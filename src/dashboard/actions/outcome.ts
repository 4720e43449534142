// What the latest action did. It outlives the dialog or the page that started it.
import { createStore } from "../data/store.ts";

export const { set: setOutcome, useValue: useOutcome } = createStore<{ text: string; failed: boolean } | null>(null);
