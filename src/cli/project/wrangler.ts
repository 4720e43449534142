// The project's own wrangler, which is the one that deploys it.
import { createRequire } from "node:module";
import { dirname, join, resolve } from "node:path";
import type * as Wrangler from "wrangler";

/** Defaults only: the user's own environment wins. */
export const WRANGLER_ENV = {
  WRANGLER_SEND_METRICS: "false",
  WRANGLER_SEND_ERROR_REPORTS: "false",
  WRANGLER_HIDE_BANNER: "true",
  CLOUDFLARE_CF_FETCH_ENABLED: "false",
  // Local tracing stores a span for every query and call, and a scheduler makes very many.
  X_LOCAL_OBSERVABILITY: "false",
};

const projectRequire = (): NodeJS.Require => createRequire(resolve("package.json"));

function wranglerFolder(): string {
  try {
    return dirname(projectRequire().resolve("wrangler/package.json"));
  } catch {
    throw new Error(
      `Wrangler is not installed in ${process.cwd()}. Run \`npm install\` in a project, or make one with \`bide init\`.`,
    );
  }
}

export const wranglerPath = (): string => join(wranglerFolder(), "bin/wrangler.js");

export type WranglerApi = typeof Wrangler;

/** For use in this process, which then has WRANGLER_ENV too. */
export function loadWrangler(): WranglerApi {
  Object.assign(process.env, { ...WRANGLER_ENV, ...process.env });
  return projectRequire()(wranglerFolder()) as WranglerApi;
}
