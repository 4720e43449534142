import { createStore } from "./store.ts";

const SLOW_MS = 4000;
/** A poll waits for the one before it, so a request that hangs must end. */
const GIVE_UP_MS = 30_000;

const slowRequests = new Set<AbortController>();
const anyIsSlow = createStore(false);

export const useIsSlow = anyIsSlow.useValue;

/** A `fetch` that is noticed when it is slow, and says in plain words why it failed. */
export async function watchedFetch(url: string, init: RequestInit): Promise<Response> {
  const request = new AbortController();
  const timers = [
    setTimeout(() => anyIsSlow.set(slowRequests.add(request).size > 0), SLOW_MS),
    setTimeout(() => request.abort(), GIVE_UP_MS),
  ];
  let response: Response;
  try {
    response = await fetch(url, { ...init, redirect: "manual", signal: request.signal });
  } catch (cause) {
    const what = request.signal.aborted
      ? `Bide did not answer in ${GIVE_UP_MS / 1000} seconds.`
      : "Bide cannot be reached. Check your connection, and that the Worker is running.";
    throw new Error(init.method === "GET" ? what : `${what} The request may have arrived all the same.`, { cause });
  } finally {
    timers.forEach(clearTimeout);
    slowRequests.delete(request);
    anyIsSlow.set(slowRequests.size > 0);
  }
  // The API never redirects. Access does, to a sign-in that only a load of the page can reach.
  if (response.type !== "opaqueredirect") return response;
  throw new Error(
    "Your sign-in in front of Bide, such as Cloudflare Access, has lapsed. Reload the page to sign in again.",
  );
}
