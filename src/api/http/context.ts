import type { Context } from "hono";
import type { Identity } from "../../contract/routes/session.ts";
import type { Scope } from "../../operations/service.ts";

/** The Worker's bindings, as far as the API reads them itself. */
export interface ApiEnv {
  BIDE_DB: D1Database;
  BIDE_ASSETS?: Fetcher;
}

export type ApiContext = Context<{ Bindings: ApiEnv }>;

/** What a handler has beyond what an operation has. */
export interface HttpScope extends Scope {
  c: ApiContext;
  /** Undefined on a route that anyone may call. */
  identity: Identity | undefined;
}

/** The scheme and host of the request. A URL object would cost more than the rest of a trigger's handling. */
export const originOf = ({ req: { url } }: ApiContext): string => url.slice(0, url.indexOf("/", "https://".length));
