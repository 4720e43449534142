import { useQuery, type UseQueryResult } from "@tanstack/react-query";
import type { Identity } from "bide/client";
import { api, isSignedOut, queries, SESSION_KEY, SLOW_POLL_MS } from "./api.ts";
import { createStore } from "./store.ts";

const accessRefusal = createStore<Error | null>(null);
export const useAccessRefusal = accessRefusal.useValue;

async function identify(): Promise<Identity | null> {
  try {
    return await api.me();
  } catch (error) {
    if (!isSignedOut(error)) throw error;
    // That there is no token yet needs no saying. That Access's word was refused does.
    const refusal = error as Error;
    accessRefusal.set(refusal.message.includes("Cloudflare Access") ? refusal : null);
    return null;
  }
}

/** Null when signed out. */
export const useSession = (): UseQueryResult<Identity | null> =>
  useQuery({
    queryKey: SESSION_KEY,
    queryFn: identify,
    // Another tab can sign in with another role. That shows on coming back to this one, or soon if both are in view.
    refetchOnMount: false,
    refetchInterval: (query) => (query.state.status === "error" ? 2000 : SLOW_POLL_MS),
  });

export const useIsOperator = (): boolean => useSession().data?.role === "operator";

/** Reloads, so that nothing that was read stays in the page. */
export async function signOut(): Promise<void> {
  await api.signOut();
  location.reload();
}

export async function signIn(token: string): Promise<void> {
  const identity = await api.signIn(token.trim());
  await queries.cancelQueries({ queryKey: SESSION_KEY });
  queries.setQueryData(SESSION_KEY, identity);
}

/** Takes the token of a sign-in link out of the address, and so out of the browser's history. */
export function takeLinkToken(): string | null {
  // A token may hold "+", which in a query would be read as a space.
  const token = new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B")).get("token");
  if (token !== null) history.replaceState(history.state, "", location.pathname + location.search);
  return token;
}
