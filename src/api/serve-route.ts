import { HTTPException } from "hono/http-exception";
import { z } from "zod";
import { limits } from "../contract/limits.ts";
import { outageOf, type Service } from "../operations/service.ts";
import { baseUrlOf } from "./address.ts";
import { authorize, identify, identifyBearer } from "./auth/identify.ts";
import { missingBindings } from "./bindings.ts";
import { readJson } from "./request-body.ts";
import type { ApiContext, Route, Scope } from "./route.ts";
import { queryOf, validate } from "./validate.ts";

/** Room for a value at its limit, with indentation. */
const DEFAULT_BODY_BYTES = 2 * limits.valueBytes;

const noQuery = z.strictObject({});
const historyOutage = outageOf("The D1 database");

async function readBody(c: ApiContext, route: Route): Promise<unknown> {
  const { body, maxBodyBytes = DEFAULT_BODY_BYTES, inexactNumbers = "refuse" } = route;
  if (!body) return undefined;
  const value = await readJson(c, maxBodyBytes, inexactNumbers);
  return validate("body", body, value === undefined && body instanceof z.ZodObject ? {} : value);
}

function readQuery(c: ApiContext, route: Route): unknown {
  // A webhook's sender may add parameters of its own. Anywhere else an unknown one is a typo, such as ?dryRun=true.
  if (!route.query && route.allow === "anyone") return undefined;
  return validate("query", route.query ?? noQuery, queryOf(c));
}

/** Hears at which address each request of an operator has arrived. */
export type OnOperator = (c: ApiContext, baseUrl: string) => void;

/** One handler does it all, in place of a chain of middleware that would cost a promise a link on every request. */
export async function serveRoute(
  route: Route,
  c: ApiContext,
  service: Service,
  onOperator?: OnOperator,
): Promise<Response> {
  const { allow } = route;
  const identity = allow === "anyone" ? undefined : authorize(identifyBearer(c) ?? (await identify(c)), allow);
  const missing = route.standsAlone ? [] : missingBindings(c.env);
  if (missing.length > 0) throw new HTTPException(503, { message: missing.join(" ") });
  if (identity?.role === "operator") onOperator?.(c, baseUrlOf({ c, service }));

  const query = readQuery(c, route);
  const body = route.body && (await readBody(c, route));
  const history: Scope["history"] = (ask, ...args) => ask(c.env.BIDE_DB, ...args).catch(historyOutage);
  const result = await route.handle({ c, service, history, path: c.req.param(), query, body, identity });

  if (route.response) return c.json(result as object);
  return route.produces ? c.body(result as string, 200, { "content-type": route.produces }) : c.body(null, 204);
}
