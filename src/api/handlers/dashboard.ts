import { ASSETS_BINDING } from "../../operations/deployment/bindings.ts";
import { type ApiContext, originOf } from "../http/context.ts";
import { problem } from "../http/problem.ts";

const SECURITY_HEADERS = {
  "content-security-policy":
    "default-src 'self'; img-src 'self' data:; base-uri 'self'; object-src 'none'; frame-ancestors 'none'; form-action 'self'",
  "x-content-type-options": "nosniff",
  "referrer-policy": "same-origin",
};

/** The build puts a hash of the content in the name of every file there. */
const HASHED_FILES = "/assets/";

/** A built file, or for any other path the page, whose router reads the path. Neither holds data, so both are open. */
export async function serveDashboard(c: ApiContext, basePath: string, path: string): Promise<Response> {
  const assets = c.env.BIDE_ASSETS;
  if (!assets) return problem(503, ASSETS_BINDING);
  const isFile = path.startsWith(HASHED_FILES);
  const found = await assets.fetch(originOf(c) + (isFile ? path : "/index.html"));
  if (!found.ok) {
    return isFile
      ? problem(404, "The dashboard has no such file. Reload the page.")
      : problem(503, "BIDE_ASSETS has no index.html. Point [assets] in wrangler.toml at the built dist/dashboard.");
  }
  const headers = {
    ...SECURITY_HEADERS,
    "content-type": found.headers.get("content-type") ?? "application/octet-stream",
    "cache-control": isFile ? "public, max-age=31536000, immutable" : "no-cache",
  };
  const response = new Response(found.body, { headers });
  if (isFile) return response;
  return new HTMLRewriter()
    .on("base", { element: (base) => void base.setAttribute("href", `${basePath}/`) })
    .transform(response);
}
