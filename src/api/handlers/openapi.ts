import { OpenAPIHono, type RouteConfig } from "@hono/zod-openapi";
import { z } from "zod";
import { routesByTag } from "../../contract/routes/index.ts";
import type { Route } from "../../contract/routes/route.ts";
import { problemView } from "../../contract/views/common.ts";
import { PROBLEM_TYPE } from "../http/problem.ts";

function successes({ response, produces, statuses }: Route): RouteConfig["responses"] {
  const schema = response ?? z.string();
  const content = response || produces ? { [produces ?? "application/json"]: { schema } } : undefined;
  const meanings = statuses ?? (content ? { 200: "OK" } : { 204: "Done" });
  return Object.fromEntries(
    Object.entries(meanings).map(([status, description]) => [status, { description, content }]),
  );
}

function operation(id: string, route: Route, tag: string): RouteConfig {
  const { method, path, summary, allow, query, body } = route;
  const names = path.match(/(?<=\{)\w+/g) ?? [];
  const roles = allow === "anyone" ? undefined : [...allow, "operator"];
  return {
    operationId: id,
    method: method.toLowerCase() as RouteConfig["method"],
    path,
    summary,
    tags: [tag],
    description: roles ? `Roles: ${roles.join(", ")}.` : "Needs no token.",
    "x-roles": roles,
    security: roles ? [{ token: [] }] : [],
    request: {
      params: z.object(Object.fromEntries(names.map((name) => [name, z.string()]))),
      query,
      body: body && { required: !body.safeParse({}).success, content: { "application/json": { schema: body } } },
    },
    responses: {
      ...successes(route),
      default: { description: "What went wrong.", content: { [PROBLEM_TYPE]: { schema: problemView } } },
    },
  };
}

export function openApiDocument(basePath: string): object {
  const api = new OpenAPIHono();
  api.openAPIRegistry.registerComponent("securitySchemes", "token", { type: "http", scheme: "bearer" });
  for (const [tag, routes] of Object.entries(routesByTag)) {
    for (const [id, route] of Object.entries<Route>(routes))
      api.openAPIRegistry.registerPath(operation(id, route, tag));
  }
  return api.getOpenAPI31Document({
    openapi: "3.1.0",
    info: { title: "Bide", version: "1" },
    servers: [{ url: basePath || "/" }],
  });
}
