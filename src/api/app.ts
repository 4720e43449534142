import { Hono } from "hono";
import { type RouteId, routes } from "../contract/routes/index.ts";
import type { Definitions } from "../define/definition.ts";
import type { Runtime } from "../engine/kernel/runtime.ts";
import { createMask } from "../engine/kernel/secrets/mask.ts";
import { formatThrown } from "../engine/kernel/values/thrown.ts";
import { createService } from "../operations/service.ts";
import { serveDashboard } from "./handlers/dashboard.ts";
import type { ApiContext, ApiEnv } from "./http/context.ts";
import { problem, problemFor } from "./http/problem.ts";
import { type OnOperator, serveRoute } from "./http/serve-route.ts";

const METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE"];
const NOT_DASHBOARD = /^\/(api|hooks|events)(\/|$)/;

/** Serves the API, webhooks, event URLs and the dashboard. It expects whole paths, `basePath` included. */
export function createApp<Env extends ApiEnv>(
  definitions: Definitions,
  runtimeFor: (env: Env) => Runtime,
  onOperator?: OnOperator,
): Hono<{ Bindings: ApiEnv }> {
  const { basePath } = definitions;
  const app = new Hono<{ Bindings: ApiEnv }>({ strict: false });
  const runtimeOf = (c: ApiContext): Runtime => runtimeFor(c.env as Env);

  for (const id of Object.keys(routes) as RouteId[]) {
    const path = basePath + routes[id].path.replaceAll(/\{(\w+)\}/g, ":$1");
    app.on(routes[id].method, path, (c) => serveRoute(id, c, createService(runtimeOf(c), definitions), onOperator));
  }

  // Not a "*" route: a second match would put every request through Hono's slower middleware chain.
  app.notFound((c) => {
    const { method, path } = c.req;
    const allowed = METHODS.filter((other) => app.router.match(other, path)[0].length > 0).join(", ");
    if (allowed) return problem(405, `This path takes ${allowed}, not ${method}.`, { allow: allowed });
    const rest = path.slice(basePath.length);
    const isPage = `${path}/`.startsWith(`${basePath}/`) && !NOT_DASHBOARD.test(rest);
    if (isPage && (method === "GET" || method === "HEAD")) return serveDashboard(c, basePath, rest);
    return problem(404, `There is no such route. ${basePath}/api/v1/openapi.json lists them all.`);
  });

  app.onError((error, c) =>
    problemFor(error, c.req.method, (cause) => {
      const text = formatThrown(cause);
      const fields = { method: c.req.method, path: c.req.path, error: createMask(c.env, definitions.unmasked)(text) };
      runtimeOf(c).log("error", "request_failed", fields);
    }),
  );
  return app;
}
