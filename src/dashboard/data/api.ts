import { QueryCache, QueryClient } from "@tanstack/react-query";
import { createClient, ProblemError, type Run, type TriggerRequest } from "bide/client";
import { paceMs } from "./pace.ts";
import { watchedFetch } from "./slow-requests.ts";

/** Where Bide is mounted, with a slash at the end. The server writes it into the page's <base>. */
export const mountPath = new URL(document.baseURI).pathname;

export const api = createClient({ baseUrl: mountPath, fetch: watchedFetch });

/** Only the status tells a new run from one that was there, and the client does not pass that on. */
export async function startRun(dagId: string, request: TriggerRequest): Promise<{ run: Run; created: boolean }> {
  let created = false;
  async function noteStatus(url: string, init: RequestInit): Promise<Response> {
    const response = await watchedFetch(url, init);
    created = response.status === 201;
    return response;
  }
  const run = await createClient({ baseUrl: mountPath, fetch: noteStatus }).trigger(dagId, request);
  return { run, created };
}

/** History is up to 0.5 s behind, which leaves room for a change to show within 2 s. */
export const POLL_MS = 1000;
/** For what is not expected to change. */
export const SLOW_POLL_MS = 15_000;

/** For `refetchInterval`: every `leastMs`, or less often if the answer is large. */
export const paced =
  (leastMs: number) =>
  (query: { state: { data: unknown } }): number =>
    paceMs(query, queries.getQueryCache().findAll({ type: "active" }), leastMs);

export const SESSION_KEY = ["session"];
const hasStatus =
  (status: number) =>
  (error: unknown): boolean =>
    error instanceof ProblemError && error.status === status;
export const isSignedOut = hasStatus(401);
export const isGone = hasStatus(404);
export const isConflict = hasStatus(409);

export const queries: QueryClient = new QueryClient({
  queryCache: new QueryCache({
    onError: (error) => {
      if (isSignedOut(error)) queries.setQueryData(SESSION_KEY, null);
    },
  }),
  defaultOptions: {
    // The next poll is the retry. A hidden tab does not poll.
    queries: {
      refetchInterval: paced(POLL_MS),
      refetchIntervalInBackground: false,
      retry: false,
      networkMode: "always",
    },
    // A change that cannot be sent now must fail, not go out by surprise when the network is back.
    mutations: { networkMode: "always" },
  },
});
