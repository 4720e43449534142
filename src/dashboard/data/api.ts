import { QueryCache, QueryClient } from "@tanstack/react-query";
import { createClient, ProblemError } from "bide/client";

/** Where Bide is mounted, with a slash at the end. The server writes it into the page's <base>. */
export const mountPath = new URL(document.baseURI).pathname;

export const api = createClient({
  baseUrl: mountPath,
  fetch: (url, init) =>
    fetch(url, init).catch((cause: unknown) => {
      throw new Error("Bide cannot be reached. Check your connection, and that the Worker is running.", { cause });
    }),
});

/** History is up to 0.5 s behind, which leaves room for a change to show within 2 s. */
export const POLL_MS = 1000;
/** For what is not expected to change. */
export const SLOW_POLL_MS = 15_000;

export const SESSION_KEY = ["session"];
export const isSignedOut = (error: unknown): boolean => error instanceof ProblemError && error.status === 401;

export const queries: QueryClient = new QueryClient({
  queryCache: new QueryCache({
    onError: (error) => {
      if (isSignedOut(error)) queries.setQueryData(SESSION_KEY, null);
    },
  }),
  defaultOptions: {
    // The next poll is the retry. A hidden tab does not poll.
    queries: { refetchInterval: POLL_MS, refetchIntervalInBackground: false, retry: false, networkMode: "always" },
    // A change that cannot be sent now must fail, not go out by surprise when the network is back.
    mutations: { networkMode: "always" },
  },
});
