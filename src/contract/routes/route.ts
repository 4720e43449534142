import type { z } from "zod";

export const roles = ["viewer", "trigger", "operator"] as const;
export type Role = (typeof roles)[number];

export const OPERATORS = [] as const;
export const READERS = ["viewer"] as const;
export const TRIGGERS = ["trigger"] as const;
export const ALL_ROLES = ["viewer", "trigger"] as const;

export interface Route {
  method: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  path: string;
  summary: string;
  /** Who may call it besides operators. "anyone" asks for no identity at all. */
  allow: "anyone" | readonly Exclude<Role, "operator">[];
  query?: z.ZodObject;
  body?: z.ZodType;
  maxBodyBytes?: number;
  /** Turns a number that a double would change into a string. Without this, such a body is refused. */
  inexactNumbers?: "quote";
  /** With neither this nor `produces`, the answer has no body. */
  response?: z.ZodType;
  /** The media type of an answer that is text. */
  produces?: string;
  /** Each status of a success, with its meaning. Default: 200, or 204 with no body. */
  statuses?: Record<number, string>;
  /** It answers even when the Worker lacks a binding. */
  standsAlone?: boolean;
}

/** By id, which names the route's operation and is its operation id in the OpenAPI document. */
export type RouteTable = Record<string, Route>;
