import { expect, onTestFinished, test, vi } from "vitest";
import { Deployment } from "./deployment.ts";
import type { Settings } from "./workers/places.ts";

// A test bundles and starts two Workers up to four times.
vi.setConfig({ testTimeout: 180_000 });

function deployment(hasJurisdictions = true) {
  const bide = new Deployment("places");
  onTestFinished(() => bide.remove());
  let isUp = false;
  async function deploy(settings: Settings) {
    if (isUp) await bide.kill();
    isUp = true;
    bide.logs.length = 0;
    const bindings = { SETTINGS: { hasJurisdictions, isTaskWorker: true } };
    const tasks = { name: "tasks", main: bide.main, consumes: ["other"], miniflare: { bindings } };
    await bide.start({ hasJurisdictions, ...settings }, { queues: { OTHER_QUEUE: "other" }, workers: [tasks] });
  }
  async function expectRefusal(words: RegExp) {
    await expect(bide.client.trigger("guarded", { runId: "refused" })).rejects.toMatchObject({ status: 503 });
    const { checks } = await bide.client.diagnostics();
    expect(checks.find(({ name }) => name === "queue")).toMatchObject({
      status: "failed",
      detail: expect.stringMatching(words),
    });
  }
  const reached = () => [...new Set(bide.logs.filter((line) => line.startsWith("reached ")))].toSorted();
  return { bide, deploy, expectRefusal, reached };
}

test("objects are made in the place that is asked for, also by a task Worker that was not told", async () => {
  const { bide, deploy, reached } = deployment();
  await deploy({ jurisdiction: "eu", locationHint: "weur" });
  expect(await bide.run("routed")).toMatchObject({ state: "success" });
  await expect.poll(reached).toContain("reached eu:task/routed/there near weur");
  expect(reached().filter((line) => !/^reached eu:.* near weur$/.test(line))).toEqual([
    // The register, and its one look at whether anything is stored outside.
    "reached $bide near undefined",
    "reached $jurisdiction near weur",
    "reached guarded near undefined",
    "reached routed near undefined",
  ]);
});

test("another hint keeps what is stored; another jurisdiction, or none, is refused until it is put back", async () => {
  const { bide, deploy, expectRefusal } = deployment();
  await deploy({ jurisdiction: "eu", locationHint: "weur" });
  await bide.run("guarded", "kept");
  await deploy({ jurisdiction: "us" });
  await expectRefusal(/asks for the jurisdiction "us".*stored with the jurisdiction "eu".*Set jurisdiction: "eu"/);
  await deploy({});
  await expectRefusal(/asks for no jurisdiction.*Set jurisdiction: "eu"/);

  await deploy({ jurisdiction: "eu", locationHint: "eeur" });
  expect(await bide.client.getRun("guarded", "kept")).toMatchObject({ state: "success" });
  expect(await bide.run("guarded", "refused")).toMatchObject({ state: "success" });
});

test("a deployment from before the register is refused a jurisdiction, and keeps its runs", async () => {
  const { bide, deploy, expectRefusal } = deployment();
  await deploy({});
  await bide.run("guarded", "kept");
  await bide.worker.fetch("/register", { method: "DELETE" });
  await deploy({ jurisdiction: "eu" });
  await expectRefusal(/stored with no jurisdiction.*Remove the option jurisdiction/);

  await deploy({ locationHint: "weur" });
  expect(await bide.client.getRun("guarded", "kept")).toMatchObject({ state: "success" });
  expect(await bide.run("routed")).toMatchObject({ state: "success" });
});

test("a scheduler with a jurisdiction runs on local workerd, which has none", async () => {
  const { bide, deploy } = deployment(false);
  await deploy({ jurisdiction: "eu", locationHint: "weur" });
  expect(await Promise.all([bide.run("guarded"), bide.run("routed")])).toMatchObject([
    { state: "success" },
    { state: "success" },
  ]);
});
