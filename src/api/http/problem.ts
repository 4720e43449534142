import { HTTPException } from "hono/http-exception";
import type { Fault, Problem } from "../../contract/views/common.ts";
import { Refusal, type RefusalKind } from "../../engine/kernel/refusal.ts";
import { Unavailable } from "../../operations/service.ts";

export const PROBLEM_TYPE = "application/problem+json";

const TITLES: Record<number, string> = {
  400: "Bad Request",
  401: "Unauthorized",
  403: "Forbidden",
  404: "Not Found",
  405: "Method Not Allowed",
  409: "Conflict",
  410: "Gone",
  413: "Content Too Large",
  500: "Internal Server Error",
  503: "Service Unavailable",
  507: "Insufficient Storage",
};

const REFUSAL_STATUSES: Record<RefusalKind, number> = {
  invalid: 400,
  forbidden: 403,
  not_found: 404,
  conflict: 409,
  gone: 410,
  too_large: 413,
  misconfigured: 503,
  full: 507,
};

/** An RFC 9457 problem document. */
export function problem(status: number, detail: string, headers?: Record<string, string>, errors?: Fault[]): Response {
  const body: Problem = { type: "about:blank", title: TITLES[status] ?? "Error", status, detail, errors };
  const challenge = status === 401 ? { "www-authenticate": 'Bearer realm="Bide"' } : undefined;
  return Response.json(body, { status, headers: { "content-type": PROBLEM_TYPE, ...challenge, ...headers } });
}

/** The answer to an error. One that is not the caller's fault goes to `log`, and its text stays out of the answer. */
export function problemFor(error: Error, method: string, log: (cause: unknown) => void): Response {
  if (error instanceof Refusal) return problem(REFUSAL_STATUSES[error.kind], error.message, undefined, error.faults);
  if (error instanceof HTTPException) return problem(error.status, error.message);
  if (error instanceof Unavailable) {
    log(error.cause);
    const advice =
      method === "GET" || method === "HEAD"
        ? "Try again."
        : "A change may or may not have been made. Try again: a trigger with a runId is safe to repeat.";
    return problem(503, `${error.message} ${advice}`, { "retry-after": "1" });
  }
  log(error);
  return problem(500, "Bide failed on this request. The Worker's log has the error.");
}
