import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { build as bundle } from "esbuild";
import { build, ROOT } from "../support/build.ts";
import type { Section } from "../support/section.ts";
import { runMany, withServer } from "../support/server.ts";
import { inSequence, median, timed, warmMedian } from "../support/timing.ts";

const commands = ["--help", "dags list", "runs list", "trigger many --wait"];

/** The CLI as it is, or with Node's `fetch` in place of its own. Inside the package, where it finds its manifest. */
async function bundleCli(client: "own" | "fetch"): Promise<string> {
  const outfile = `${ROOT}/.wrangler/bench/cli-${client}.js`;
  const filter = client === "fetch" ? /quick-fetch\.ts$/ : /^$/;
  const contents = "export const quickFetch = (url, init) => fetch(url, init);";
  await bundle({
    entryPoints: [`${ROOT}/src/cli/main.ts`],
    outfile,
    bundle: true,
    format: "esm",
    platform: "node",
    packages: "external",
    plugins: [{ name: "fetch", setup: (plugin) => plugin.onLoad({ filter }, () => ({ contents })) }],
  });
  return outfile;
}

export const cli: Section = {
  name: "cli",
  about: "a CLI command, from launch to exit",
  async run({ report, quick }) {
    build();
    await withServer("shapes", {}, async (server) => {
      await runMany(server, "many", 100);
      const env = { ...process.env, BIDE_URL: server.url, BIDE_TOKEN: server.token };
      const launch = (program: string, command: string): Promise<number> =>
        timed(() => promisify(execFile)(process.execPath, [program, ...command.split(" ")], { env }));
      for (const command of commands) {
        const ms = await warmMedian(quick ? 1 : 7, () => launch(`${ROOT}/dist/cli/bide.js`, command));
        report.figure(`\`bide ${command}\``, ms, "ms", { atMost: 300 });
      }

      const [own, withFetch] = await Promise.all([bundleCli("own"), bundleCli("fetch")]);
      const ratios = await inSequence(
        quick ? 1 : 21,
        async () => (await launch(withFetch, "dags list")) / (await launch(own, "dags list")),
      );
      report.figure("`bide dags list` on Node's `fetch`, against `node:http`", median(ratios), "×", { atLeast: 1.05 });
    });
  },
};
