import type { Binding, Unstable_Config } from "wrangler";
import { loadWrangler, type WranglerApi } from "../wrangler.ts";

export interface ProjectOptions {
  config?: string;
  env?: string;
}

/** One environment of a wrangler configuration, as a deploy would read it. */
export interface Project {
  wrangler: WranglerApi;
  /** "" is the top level. */
  env: string;
  /** The options that make wrangler read the same. */
  flags: string[];
  config: Unstable_Config;
  /** The top level's, if `env` names another. */
  production: Unstable_Config | undefined;
  bindings: Record<string, Binding>;
}

export function readProject({ config: path, env = process.env.CLOUDFLARE_ENV ?? "" }: ProjectOptions): Project {
  const wrangler = loadWrangler();
  const read = (name: string): Unstable_Config =>
    wrangler.unstable_readConfig({ config: path, env: name }, { hideWarnings: true, useRedirectIfAvailable: true });
  const config = read(env);
  if (!config.configPath) {
    throw new Error(`There is no wrangler.toml in ${process.cwd()} or above it. Name the configuration with --config.`);
  }
  return {
    wrangler,
    env,
    flags: [`--env=${env}`, ...(path === undefined ? [] : [`--config=${path}`])],
    config,
    production: env ? read("") : undefined,
    bindings: wrangler.unstable_convertConfigBindingsToStartWorkerBindings(config) ?? {},
  };
}
