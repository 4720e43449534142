import { createScheduler, dag, settled } from "bide";
import { z } from "zod";

const child = dag("child");
child.waitForEvent("go", { timeout: "1h" });

const parent = dag("parent", {
  params: z.object({ text: z.string().default("") }),
  schedule: "0 0 1 7 *",
  except: ["2040-07-01"],
});
const open = parent.task("open", { run: () => ["a", "b"] });
const ask = parent.task("ask", {
  each: open,
  async run({ step, state, params: { text }, item }) {
    state.set(`${item} ${text}`, text);
    await step(`long ${text}`, () => text.padEnd(500, "x"));
    await step("caught", () => Promise.reject(new Error(text))).catch(() => {});
    await step.waitForEvent(`answer ${text}`, { timeout: "1h", schema: z.object({ ok: z.boolean() }) });
    await step.call(`call ${text}`, child);
  },
});
parent.task("tell", { each: settled(ask), run: () => {} });
parent.task("close", { teardownOf: open, after: [settled(ask)], run: () => {} });

const scheduler = createScheduler({ dags: [parent, child] });
export const { DagObject, TaskObject, RunnerObject } = scheduler;
export default scheduler;
