import { createScheduler, dag } from "bide";
import { z } from "zod";

const child = dag("child", { params: z.object({ n: z.number() }) });
const double = child.task("double", { run: ({ params }) => params.n * 2 });

const order = dag("order");
order.task("approve", {
  async run({ step, state }) {
    const orders = (await state.get<number>("orders/seen")) ?? 0;
    await step("ask", () => step.eventUrl("answer"));
    const { n } = await step.waitForEvent("answer", { timeout: "1h", schema: z.object({ n: z.number() }) });
    await step.sleep("nap", "20ms");
    state.set("orders/seen", orders + 1);
    return (await step.call("double", child, { params: { n }, outputs: [double] })).outputs.double;
  },
});

const nested = dag("nested");
nested.task("outer", {
  run: ({ step }) =>
    step("outer", async () => {
      await new Promise((resolve) => setTimeout(resolve, 5));
      return step("inner", () => 1);
    }),
});

const long = dag("long");
long.task("pages", {
  async run({ step }) {
    let length = 0;
    for (let page = 0; page < 900; page++) length += (await step(`page ${page}`, () => "x".repeat(3000))).length;
    await step.sleep("nap", "1ms");
    return length;
  },
});

const scheduler = createScheduler({ dags: [child, order, nested, long] });
export const { DagObject, TaskObject, RunnerObject } = scheduler;
export default scheduler;
