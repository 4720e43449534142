import type { Answer, Call, RouteId, Routes } from "../contract/routes/index.ts";
import type { Problem } from "../contract/views/common.ts";
import { ProblemError } from "./problem-error.ts";

/** The part of a `Response` that the client reads. */
export interface Reply {
  ok: boolean;
  status: number;
  statusText: string;
  headers: { get(name: string): string | null };
  text(): Promise<string>;
  json(): Promise<unknown>;
}

export interface ClientOptions {
  /** Where Bide is mounted, such as "https://bide.example.com". In a browser, a path will do. */
  baseUrl: string;
  /** Leave it out in a browser that is signed in. */
  token?: string;
  /** Sent with every request, such as the service token of Cloudflare Access. */
  headers?: Record<string, string>;
  /** In place of the global `fetch`, such as that of a service binding. */
  fetch?: (url: string, init: RequestInit) => Promise<Reply>;
}

type QueryValue = string | number | boolean | readonly string[] | null | undefined;

/** Each route's id, by its method and path. The client cannot load the table itself, which needs zod. */
type RouteAt = { [Id in RouteId as `${Routes[Id]["method"]} ${Routes[Id]["path"]}`]: Id };

/** Sends a request to the route at `address`, such as "GET /api/v1/pools/{name}". */
export type Send = <Address extends keyof RouteAt>(
  address: Address,
  call: Call<RouteAt[Address]>,
) => Promise<Answer<RouteAt[Address]>>;

type AnyCall = Record<string, unknown> & { query?: object; body?: unknown };

const fillPath = (path: string, call: AnyCall): string =>
  path.replaceAll(/\{(\w+)\}/g, (_, name: string) => encodeURIComponent((call[name] as string).toWellFormed()));

/** JSON.stringify would send null in its place. */
function refuseNonFinite(key: string, value: unknown): unknown {
  if (typeof value !== "number" || Number.isFinite(value)) return value;
  throw new RangeError(`${key ? `"${key}"` : "The value"} is ${value}, which JSON cannot carry. Use null or a string.`);
}

function queryString(query: object): string {
  const search = new URLSearchParams();
  for (const [name, value] of Object.entries(query) as [string, QueryValue][]) {
    // A list repeats its parameter, since a label may hold a comma.
    for (const each of [value ?? []].flat()) search.append(name, String(each));
  }
  return search.size > 0 ? `?${search.toString()}` : "";
}

/** What is not a problem document came from something else at that address, such as a proxy. */
const notFromBide = (url: string, response: Reply): ProblemError =>
  new ProblemError({
    type: "about:blank",
    title: response.statusText,
    status: response.status,
    detail: `${url} answered with status ${response.status}, but not as Bide's API does. Check the address.`,
  });

const hasType = (response: Reply, type: string): boolean =>
  response.headers.get("content-type")?.startsWith(type) ?? false;

export function createSend(options: ClientOptions): Send {
  const root = options.baseUrl.replace(/\/+$/, "");

  async function send(address: string, call: AnyCall): Promise<unknown> {
    const [method, path = ""] = address.split(" ");
    const { query = {}, body } = call;
    const url = root + fillPath(path, call);
    const headers = { ...options.headers };
    if (options.token !== undefined) headers.authorization = `Bearer ${options.token}`;
    if (body !== undefined) headers["content-type"] = "application/json";
    const init = { method, headers, body: JSON.stringify(body, refuseNonFinite) };
    const response = await (options.fetch ?? fetch)(url + queryString(query), init);

    if (hasType(response, "application/problem+json")) throw new ProblemError((await response.json()) as Problem);
    if (response.status === 204) return undefined;
    if (response.ok && hasType(response, "application/json")) return response.json();
    // The version tells Prometheus's format from a page that merely says "OK".
    if (response.ok && hasType(response, "text/plain; version=")) return response.text();
    throw notFromBide(url, response);
  }
  return send as Send;
}
