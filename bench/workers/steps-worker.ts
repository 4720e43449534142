import { dag } from "bide";
import { z } from "zod";
import { deploy } from "./deploy.ts";

const long = dag("long", { params: z.object({ steps: z.int(), suspensions: z.int() }) });
long.task("pages", {
  async run({ step, params }) {
    const every = params.steps / params.suspensions;
    for (let number = 1; number < params.steps; number++) {
      if (number % every === 1) await step.waitForEvent(`go ${(number - 1) / every}`, { timeout: "1h" });
      else await step(`page ${number}`, () => ({ cursor: `after-${number}`, rows: 100 }));
    }
    // The benchmark reads the heap before it answers this, while the longest pass is in memory.
    await step("last", () => fetch("https://bench.test/last").then(({ status }) => status));
  },
});

const waiting = dag("waiting", { params: z.object({ items: z.int() }) });
waiting.task("wait", {
  each: waiting.task("list", { run: ({ params }) => Array.from({ length: params.items }, (_, index) => index) }),
  async run({ step, item }) {
    await step("submit", () => item);
    await step.waitForEvent("done", { timeout: "7d" });
  },
});

const deployed = deploy({ dags: [long, waiting] });

export const { DagObject, TaskObject, RunnerObject } = deployed;
export default deployed;
