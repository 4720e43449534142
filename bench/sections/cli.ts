import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { build, ROOT } from "../support/build.ts";
import type { Section } from "../support/section.ts";
import { runMany, withServer } from "../support/server.ts";
import { timed, warmMedian } from "../support/timing.ts";

const commands = ["--help", "dags list", "runs list", "trigger many --wait"];

export const cli: Section = {
  name: "cli",
  about: "a CLI command, from launch to exit",
  async run({ report, quick }) {
    build();
    await withServer("shapes", {}, async (server) => {
      await runMany(server, "many", 100);
      const env = { ...process.env, BIDE_URL: server.url, BIDE_TOKEN: server.token };
      for (const command of commands) {
        const launch = (): Promise<unknown> =>
          promisify(execFile)(process.execPath, [`${ROOT}/dist/cli/bide.js`, ...command.split(" ")], { env });
        const ms = await warmMedian(quick ? 1 : 7, () => timed(launch));
        report.figure(`\`bide ${command}\``, ms, "ms", { atMost: 300 });
      }
    });
  },
};
