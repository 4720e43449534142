import { createStore } from "../data/store.ts";

const now = createStore(Date.now());

// One timer for the page, so that all its countdowns move together.
setInterval(() => now.set(Date.now()), 1000);

export const useNow = now.useValue;
