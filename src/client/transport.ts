import type { Problem } from "../api/schemas/common.ts";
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

interface RequestParts {
  query?: object;
  body?: unknown;
}

export interface Transport {
  json<Result>(method: string, path: string, parts?: RequestParts): Promise<Result>;
  text(method: string, path: string, parts?: RequestParts): Promise<string>;
}

/** A template tag that escapes each value as one segment of a path. */
export const path = (literals: TemplateStringsArray, ...segments: string[]): string =>
  String.raw(literals, ...segments.map((segment) => encodeURIComponent(segment.toWellFormed())));

/** JSON.stringify would send null in its place. */
function refuseNonFinite(key: string, value: unknown): unknown {
  if (typeof value !== "number" || Number.isFinite(value)) return value;
  throw new RangeError(`${key ? `"${key}"` : "The value"} is ${value}, which JSON cannot carry. Use null or a string.`);
}

function queryString(query: object): string {
  const search = new URLSearchParams();
  for (const [name, value] of Object.entries(query) as [string, QueryValue][]) {
    if (value !== undefined && value !== null) search.set(name, String(value));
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

export function createTransport(options: ClientOptions): Transport {
  const root = `${options.baseUrl.replace(/\/+$/, "")}/api/v1`;

  async function send(method: string, url: string, { query = {}, body }: RequestParts = {}): Promise<Reply> {
    const headers = { ...options.headers };
    if (options.token !== undefined) headers.authorization = `Bearer ${options.token}`;
    if (body !== undefined) headers["content-type"] = "application/json";
    const init = { method, headers, body: JSON.stringify(body, refuseNonFinite) };
    const response = await (options.fetch ?? fetch)(url + queryString(query), init);
    if (response.ok) return response;
    if (!hasType(response, "application/problem+json")) throw notFromBide(url, response);
    throw new ProblemError((await response.json()) as Problem);
  }

  return {
    text: async (method, route, parts) => (await send(method, root + route, parts)).text(),
    async json<Result>(method: string, route: string, parts?: RequestParts): Promise<Result> {
      const response = await send(method, root + route, parts);
      if (response.status === 204) return undefined as Result;
      if (!hasType(response, "application/json")) throw notFromBide(root + route, response);
      return (await response.json()) as Result;
    },
  };
}
