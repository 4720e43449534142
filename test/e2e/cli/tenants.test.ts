import { afterAll, beforeAll, expect, test } from "vitest";
import { startCli } from "../../support/command.ts";
import { type RunningWorker, startWorker } from "../../support/server.ts";

let server: RunningWorker;
beforeAll(async () => {
  server = await startWorker({ main: "test/e2e/cli/tenants-worker.ts", onLog: () => {} });
});
afterAll(() => server.stop());

const bide = (line: string) =>
  startCli(line.split(" "), { env: { BIDE_URL: server.url, BIDE_TOKEN: server.token } }).ended;
const text = async (line: string) => (await bide(line)).stdout;

test("an update from outside starts the DAGs that read the asset", async () => {
  expect(await text("assets update orders --id one")).toBe("Told report.\n");
  await expect.poll(() => text("runs report")).toMatch(/report +asset__\S+ +success/);
  expect((await bide("assets update order")).stderr).toMatch(/Did you mean "orders"/);
});

test("runs are started for a time and with labels, and found by key, label and id", async () => {
  const trigger = 'trigger sync --params {"tenant":"acme"} --run-id';
  for (const runId of ["first", "second"]) await bide(`${trigger} ${runId}`);
  expect(await text(`${trigger} third`)).toMatch(/queued. 2 runs with the key "acme" are running/);
  expect(await text(`${trigger} later --run-at 2099-01-01 --label by:a,b:c`)).toMatch(/Held until 2099-01-01/);
  expect((await bide(`${trigger} bad --label by`)).stderr).toMatch(/Write it as name:value/);

  expect(await text("runs show sync later")).toMatch(
    /Key +acme\nPriority +3\nLabels +tenant:acme, by:a,b:c\nRun at +2099/,
  );
  const found = async (filter: string) =>
    JSON.parse(await text(`runs sync --json ${filter}`)).map(({ runId }: { runId: string }) => runId);
  expect([
    await found("--label tenant:acme --label by:a,b:c"),
    await found("--search SEC"),
    await found("--key other"),
  ]).toEqual([["later"], ["second"], []]);
  expect(await text("keys sync")).toMatch(/acme +2 +2 /);
  await expect.poll(() => text("pools show crm")).toMatch(/acme +1 +1/);
  expect(await text("pools show crm --key acme")).toMatch(/first +pull +holds.*\n.*second +pull +waits/);
});
