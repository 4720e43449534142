// The package as users get it: installed outside the checkout. These need `npm run build`, which `npm test` does.
import { appendFileSync, copyFileSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { ROOT, scratchFolder, start, startCli, succeed } from "../support/command.ts";

const MINUTES = 60_000;

const inFolder = (cwd: string) => ({ cwd, env: { npm_config_prefer_offline: "true", npm_config_audit: "false" } });

/** A run with two reschedules, then one that an open circuit skips, on the project's own `npm start`. */
async function expectMainJob(project: string): Promise<void> {
  const bide = (line: string) =>
    start(join(project, "node_modules/.bin/bide"), line.split(" "), { cwd: project }).ended;
  const server = start("npm", ["start", "--", "--port", "0", "--inspector-port", "0"], { cwd: project });
  const [, url] = await server.printed(/Dashboard +(\S+)#token=/);

  expect(await bide("trigger greet --wait")).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/lookup +success +\(2 reschedules\)/),
  });
  await bide("circuits open greet lookup");
  expect(await bide("trigger greet --wait")).toMatchObject({
    code: 2,
    stdout: expect.stringContaining("Circuit open"),
  });
  expect(await bide("doctor")).toMatchObject({ code: 0, stdout: expect.stringMatching(/migrations +ok/) });
  expect(await (await fetch(url!)).text()).toContain("<title>");
  await server.stop();
}

/** A secret has its type with or without a .dev.vars, and a bad cron stops the check and both deploys. */
async function expectChecks(project: string): Promise<void> {
  const [dags, secrets] = [join(project, "src/greet.ts"), join(project, "src/secrets.d.ts")];
  const sound = readFileSync(dags, "utf8");
  const npmRun = (...args: string[]) => start("npm", ["run", ...args], { cwd: project }).ended;

  appendFileSync(dags, 'greet.task("call", { run: ({ env }) => env.API_KEY.length });');
  writeFileSync(secrets, readFileSync(secrets, "utf8").replace("BIDE_TOKEN: string;", "$& API_KEY: string;"));
  expect(await npmRun("check")).toMatchObject({ code: 0, stdout: expect.stringContaining("greet (3 tasks)") });
  writeFileSync(join(project, ".dev.vars"), "API_KEY=local");
  expect(await npmRun("check")).toMatchObject({ code: 0 });

  writeFileSync(dags, sound.replace("0 9 *", "0 25 *"));
  for (const args of [["check"], ["deploy", "--", "--dry-run"], ["deploy:staging", "--", "--dry-run"]]) {
    expect(await npmRun(...args)).toMatchObject({ code: 1, stdout: expect.stringContaining("src/greet.ts:6: ") });
  }
  writeFileSync(dags, sound);
}

test(
  "from a tarball, bide init writes a project that passes its tests, type-checks, bundles and runs",
  async () => {
    const folder = scratchFolder();
    const tarball = (await succeed("npm", ["pack", "--ignore-scripts", "--pack-destination", folder])).trim();
    await succeed("npm", ["install", "--prefix", "tools", `./${tarball}`], inFolder(folder));
    await succeed(join(folder, "tools/node_modules/.bin/bide"), ["init", "My DAGs"], inFolder(folder));

    const project = join(folder, "My DAGs");
    expect(readdirSync(join(project, "node_modules"))).not.toContain("react");
    expect(await succeed("npm", ["test"], { cwd: project })).toContain("2 passed");
    // Nothing that only a clone needs.
    expect(readdirSync(join(project, "node_modules/bide/scripts"))).toEqual(["setup.js"]);
    expect(readdirSync(join(project, "node_modules/bide/migrations"))).not.toContain("meta");
    // The `prepare` script of projects that the first release wrote.
    await succeed("node", ["node_modules/bide/scripts/setup.js", "--node-only"], { cwd: project });
    await expectChecks(project);
    await succeed("npm", ["run", "deploy", "--", "--dry-run", "--outdir", "bundle"], { cwd: project });
    const bundle = readFileSync(join(project, "bundle/worker.js"), "utf8");
    expect(bundle).toContain('from "cloudflare:workers"');
    expect(bundle).not.toContain("commander");
    const staging = await succeed("npm", ["run", "deploy:staging", "--", "--dry-run"], { cwd: project });
    expect(staging).toMatch(/BIDE_QUEUE \(my-dags-staging\)/);
    await expectMainJob(project);
  },
  8 * MINUTES,
);

test(
  "from a git URL, the package builds itself and runs",
  async () => {
    const project = scratchFolder();
    await startCli(["init", project, "--no-install"]).ended;
    // With the versions settled, npm asks the registry for little.
    copyFileSync(join(ROOT, "package-lock.json"), join(project, "package-lock.json"));
    await succeed("npm", ["install", `bide@git+${pathToFileURL(ROOT).href}`], inFolder(project));

    expect(readFileSync(join(project, "package.json"), "utf8")).toContain('"bide": "git+file:');
    await expectMainJob(project);
  },
  8 * MINUTES,
);

test("bide init overwrites nothing, and writes nothing if it would have to", async () => {
  const folder = scratchFolder();
  writeFileSync(join(folder, "wrangler.toml"), "mine");

  const { code, stderr } = await startCli(["init", folder]).ended;

  expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringContaining("already has wrangler.toml") });
  expect(readdirSync(folder)).toEqual(["wrangler.toml"]);
  expect(readFileSync(join(folder, "wrangler.toml"), "utf8")).toBe("mine");
});
