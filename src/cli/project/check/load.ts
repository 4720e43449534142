// Loads the bundle that a deploy would upload, in workerd: only there does all of a Worker's code mean what it will.
import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { SourceMap, type SourceMapPayload, type SourceOrigin } from "node:module";
import { tmpdir } from "node:os";
import { basename, dirname, join, parse, relative, resolve } from "node:path";
import { stripVTControlCharacters } from "node:util";
import type { Unstable_RawConfig } from "wrangler";
import { wranglerPath } from "../wrangler.ts";
import { type Loaded, type ProbeAnswer, probeSource } from "./probe.ts";
import type { Project } from "./project.ts";

const PROBE = "bide-probe.js";

/** Returns the name of the main module in `folder`. */
function bundle({ config, flags }: Project, folder: string): string {
  if (!config.main) throw new Error(`${config.configPath} has no main, so there is no Worker to check.`);
  const args = [wranglerPath(), "deploy", "--dry-run", "--outdir", folder, ...flags];
  const { status, stderr } = spawnSync(process.execPath, args, {
    encoding: "utf8",
    stdio: ["ignore", "ignore", "pipe"],
  });
  if (status !== 0) throw new Error(`Wrangler cannot build the Worker.\n${stripVTControlCharacters(stderr).trim()}`);
  return config.no_bundle ? basename(config.main) : `${parse(config.main).name}.js`;
}

/**
 * Top-level code may read `env`. It gets the variables, the local secrets and empty databases. Other bindings are
 * empty objects, since real ones could need an account or another Worker.
 */
function probeConfig({ wrangler, config, env, bindings }: Project): Unstable_RawConfig {
  const { userConfigPath, vars, secrets, compatibility_date, compatibility_flags } = config;
  const values = wrangler.unstable_getVarsForDev(userConfigPath, undefined, vars, env || undefined, true, secrets);
  const others = Object.keys(bindings).filter((name) => bindings[name]?.type !== "d1");
  // The bundle has its modules side by side, each with a hash before its name.
  const rules = config.rules.map(({ type, globs }) => ({
    type,
    globs: globs.map((glob) => basename(glob).replace(/^\**/, "**/*")),
    fallthrough: true,
  }));
  return {
    name: "bide-check",
    main: PROBE,
    compatibility_date,
    compatibility_flags,
    no_bundle: true,
    rules: [...rules, { type: "ESModule", globs: ["**/*.js", "**/*.mjs"] }],
    d1_databases: config.d1_databases.map(({ binding }) => ({ binding, database_id: binding })),
    vars: Object.fromEntries([
      ...others.map((name) => [name, {}]),
      ...Object.entries(values).map(([name, { value }]) => [name, value]),
      // A deploy has these, whatever .dev.vars lays over them.
      ...Object.entries(vars),
    ]) as Unstable_RawConfig["vars"],
  };
}

/** The first place in a stack that is the project's own code, as "src/billing.ts:12". */
function ownPlace(stack: string, root: string, folder: string, main: string): string | undefined {
  const mapPath = join(folder, `${main}.map`);
  if (!existsSync(mapPath)) return undefined;
  const map = new SourceMap(JSON.parse(readFileSync(mapPath, "utf8")) as SourceMapPayload);
  for (const [, file = "", line, column] of stack.matchAll(/([^\s(]+):(\d+):(\d+)\)?$/gm)) {
    const origin: Partial<SourceOrigin> = map.findOrigin(Number(line), Number(column));
    if (basename(file) !== main || !origin.fileName) continue;
    const path = relative(root, resolve(folder, origin.fileName));
    if (!/^\.\.|node_modules/.test(path)) return `${path}:${origin.lineNumber}`;
  }
  return undefined;
}

/** Rejects with the cause if the Worker cannot be built, or its top-level code throws. */
export async function loadWorker(project: Project, tickCount: number): Promise<Loaded> {
  const folder = mkdtempSync(join(tmpdir(), "bide-check-"));
  const harness = project.wrangler.createTestHarness({ root: folder, workers: [{ config: probeConfig(project) }] });
  try {
    const main = bundle(project, folder);
    writeFileSync(join(folder, PROBE), probeSource(main, tickCount));
    await harness.listen();
    const answer = (await (await harness.fetch("/")).json()) as ProbeAnswer;
    if (!("thrown" in answer)) return answer;
    const place = ownPlace(answer.thrown.stack, dirname(project.config.userConfigPath ?? "."), folder, main);
    throw new Error(place ? `${place}: ${answer.thrown.message}` : answer.thrown.message);
  } finally {
    await harness.close();
    rmSync(folder, { recursive: true, force: true });
  }
}
