import { env } from "cloudflare:workers";
import { createScheduler } from "bide";
import { stageAll } from "./all.ts";
import { schedulerOptions } from "./scenario.ts";
import type { Reply } from "./service.ts";

const scenarios = stageAll(async (service, call) => {
  const response = await fetch(`https://outside.test/${service.id}`, { method: "POST", body: JSON.stringify(call) });
  return (await response.json()) as Reply;
});

const wanted = (env as unknown as { STAGES: string }).STAGES.split(",");
const stages = scenarios.map(({ stage }) => stage).filter(({ id }) => wanted.includes(id));

const scheduler = createScheduler(schedulerOptions(stages));
export const { DagObject, TaskObject, RunnerObject } = scheduler;
export default scheduler;
