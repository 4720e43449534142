import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT, scratchFolder, start, startCli } from "../support/command.ts";

test("npm start prints a link that signs in, serves the dashboard and shows the demo", async () => {
  const server = start("npm", ["start", "--", "--port", "0", "--inspector-port", "0", "--persist-to", scratchFolder()]);
  const [, url, token] = await server.printed(/Dashboard +(\S+)\/#token=(\S+)\n/);
  expect(readFileSync(join(ROOT, ".dev.vars"), "utf8")).toContain(token);

  await server.printed(/still running/);
  expect(server.output.stdout).toMatch(
    /report +success +\(2 reschedules\)[^]*upload +failed[^]*Circuit open[^]*degraded/,
  );

  expect(await (await fetch(`${url}/`)).text()).toContain("<title>");
  const doctor = await startCli(["doctor"]).ended;
  expect(doctor).toMatchObject({ code: 0, stdout: expect.stringContaining(`${url} answers`) });
}, 180_000);
