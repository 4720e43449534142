// Each piece of user code says in which Worker it ran.
import { dag } from "bide";
import { z } from "zod";
import { settings } from "./outside.ts";

export const { worker, maxRunners } = settings<{ worker: string; maxRunners?: number }>();
export const note = (what: string) => console.log(`${what} in ${worker}`);

const failing = dag("failing", { onFailure: () => note("onFailure") });
const pooled = failing.task("pooled", { pool: "api", run: () => worker });
failing.task("broken", {
  after: [pooled],
  when: () => (note("when"), true),
  run: () => Promise.reject(new Error("broken")),
});

const routed = dag("routed");
routed.task("there", { queue: "OTHER_QUEUE", run: () => worker });

/** The task Worker imports it to call it, and does not list it. */
export const child = dag("child", { params: z.object({ n: z.number() }) });
const double = child.task("double", { run: ({ params }) => [worker, params.n * 2] });

function addSteps(dagId: string, queue?: string) {
  const flow = dag(dagId);
  flow.task("steps", {
    queue,
    async run({ step, state }) {
      const runs = (await state.get<number>("runs")) ?? 0;
      const first = await step("first", () => (note("step"), worker));
      await step.sleep("nap", "10ms");
      const n = await step.waitForEvent("number", { timeout: "1h", schema: z.number() });
      const { outputs } = await step.call("child", child, { params: { n }, outputs: [double] });
      await step.waitForRun("same date", child, { timeout: "1h" });
      state.set("runs", runs + 1);
      return [first, outputs.double, await step.poll("last", () => worker, { interval: "1s", timeout: "1m" })];
    },
  });
  return flow;
}

export const dags = [failing, routed, addSteps("steps"), addSteps("routed-steps", "OTHER_QUEUE")];
