// A route is data: one description serves requests and makes the OpenAPI document.
import type { Context } from "hono";
import type { z } from "zod";
import type { InexactNumbers } from "../engine/kernel/values/exact-numbers.ts";
import type { Service } from "../operations/service.ts";
import type { ApiEnv } from "./env.ts";
import type { Identity, Role } from "./schemas/system.ts";

export type ApiContext = Context<{ Bindings: ApiEnv }>;

type PathNames<Path> = Path extends `${string}{${infer Name}}${infer Rest}` ? Name | PathNames<Rest> : never;

/** Who may call a route besides operators. "anyone" asks for no identity at all. */
export type Audience = "anyone" | readonly Exclude<Role, "operator">[];

export const OPERATORS = [] as const;
export const READERS = ["viewer"] as const;
export const TRIGGERS = ["trigger"] as const;
export const ALL_ROLES = ["viewer", "trigger"] as const;

export interface Scope {
  c: ApiContext;
  service: Service;
  /** Runs one of history's queries on the Worker's database. */
  history: <Args extends unknown[], Result>(
    query: (db: D1Database, ...args: Args) => Promise<Result>,
    ...args: Args
  ) => Promise<Result>;
}

export interface Call<Path = string, Query = unknown, Body = unknown, Who = Identity> extends Scope {
  path: Record<PathNames<Path>, string>;
  query: Query;
  body: Body;
  identity: Who;
}

export interface RouteSpec<Path = string, Query = unknown, Body = unknown, Result = unknown, Allow = Audience> {
  /** The OpenAPI operation id. */
  id: string;
  method: "get" | "post" | "patch" | "delete";
  path: Path;
  summary: string;
  allow: Allow;
  query?: z.ZodType<Query>;
  body?: z.ZodType<Body>;
  maxBodyBytes?: number;
  /** Default "refuse". */
  inexactNumbers?: InexactNumbers;
  /** With neither this nor `produces`, the answer has no body. */
  response?: z.ZodType<Result>;
  /** The media type of an answer that is text. */
  produces?: string;
  /** Each status of a success, with its meaning. Default: 200, or 204 with no body. */
  statuses?: Record<number, string>;
  /** It answers even when the Worker lacks a binding. */
  standsAlone?: boolean;
}

export interface Route extends RouteSpec {
  handle(call: Call<string, unknown, unknown, Identity | undefined>): unknown;
}

export function route<
  const Path extends string,
  const Allow extends Audience,
  Query = undefined,
  Body = undefined,
  Result = string | void,
>(
  spec: RouteSpec<Path, Query, Body, Result, Allow>,
  handle: (
    call: Call<Path, Query, Body, Allow extends "anyone" ? undefined : Identity>,
  ) => NoInfer<Result> | Promise<NoInfer<Result>>,
): Route {
  return { ...spec, handle: handle as Route["handle"] };
}

/** The scheme and host of the request. A URL object would cost more than the rest of a trigger's handling. */
export const originOf = ({ req: { url } }: ApiContext): string => url.slice(0, url.indexOf("/", "https://".length));
