import { HTTPException } from "hono/http-exception";
import { limits } from "../../contract/limits.ts";
import { type RouteId, routes } from "../../contract/routes/index.ts";
import type { Route } from "../../contract/routes/route.ts";
import { missingBindings } from "../../operations/deployment/bindings.ts";
import { checkCall } from "../../operations/inputs/validate.ts";
import type { Service } from "../../operations/service.ts";
import { authorize, identify, identifyBearer } from "../auth/identify.ts";
import { handlers } from "../handlers/index.ts";
import { type ApiContext, type HttpScope, originOf } from "./context.ts";
import { readJson } from "./request-body.ts";

/** Room for a value at its limit, with indentation. */
const DEFAULT_BODY_BYTES = 2 * limits.valueBytes;

/** A parameter with no value counts as left out, and a repeated one as a list with commas. */
function queryOf(c: ApiContext): Record<string, string> {
  const given = Object.entries(c.req.queries()).map(([name, values = []]): [string, string] => [
    name,
    values.join(","),
  ]);
  return Object.fromEntries(given.filter(([, value]) => value !== ""));
}

/** Hears at which address each request of an operator has arrived. */
export type OnOperator = (c: ApiContext, baseUrl: string) => void;

/** One handler does it all, in place of a chain of middleware that would cost a promise a link on every request. */
export async function serveRoute(
  id: RouteId,
  c: ApiContext,
  service: Service,
  onOperator?: OnOperator,
): Promise<Response> {
  const route: Route = routes[id];
  const { allow, maxBodyBytes = DEFAULT_BODY_BYTES, inexactNumbers = "refuse" } = route;
  const identity = allow === "anyone" ? undefined : authorize(identifyBearer(c) ?? (await identify(c, service)), allow);
  const missing = route.standsAlone ? [] : missingBindings(c.env);
  if (missing.length > 0) throw new HTTPException(503, { message: missing.join(" ") });
  const http = { baseUrl: originOf(c) + service.definitions.basePath, byOperator: identity?.role === "operator" };
  if (http.byOperator) onOperator?.(c, http.baseUrl);

  const body = route.body && (await readJson(c, maxBodyBytes, inexactNumbers));
  const input = checkCall(route, { ...c.req.param(), query: queryOf(c), body });
  const handle = handlers[id] as (scope: HttpScope, input: object) => unknown;
  const result = await handle({ ...service, actor: identity?.actor ?? "anyone", http, c, identity }, input);

  if (route.response) return c.json(result as object);
  return route.produces ? c.body(result as string, 200, { "content-type": route.produces }) : c.body(null, 204);
}
