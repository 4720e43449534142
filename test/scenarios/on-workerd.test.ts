import { afterAll, test, vi } from "vitest";
import { stageAll } from "./all.ts";
import { Deployment } from "./drivers/deployment.ts";

const scenarios = stageAll(() => Promise.reject(new Error("Tasks run in the Worker, not here.")));

/** By the id of the scenario that has it to itself, or "" for the one that the others share. */
const deployments = new Map<string, Promise<Deployment>>();
const homeOf = ({ stage }: (typeof scenarios)[number]) => (stage.settings ? stage.id : "");

function deploymentFor(home: string) {
  const stages = scenarios.filter((scenario) => homeOf(scenario) === home).map(({ stage }) => stage);
  const deployment = deployments.get(home) ?? new Deployment(stages).start();
  deployments.set(home, deployment);
  return deployment;
}

afterAll(() => Promise.all([...deployments.values()].map(async (deployment) => (await deployment).remove())));

for (const scenario of scenarios) {
  test.concurrent(`on workerd, ${scenario.name}`, { timeout: 240_000 }, async ({ expect, onTestFinished }) => {
    const deployment = await deploymentFor(homeOf(scenario));
    onTestFinished(() => scenario.stage.services.forEach((service) => service.releaseAll()));
    await scenario.script({
      bide: deployment.scheduler,
      expect,
      until: (read, expected) =>
        vi.waitFor(async () => expect({ value: await read() }).toMatchObject({ value: expected }), {
          timeout: 120_000,
          interval: 200,
        }),
      crash: () => deployment.restart(),
    });
  });
}
