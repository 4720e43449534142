// DAGs with steps, state, teardowns and keys.
import { dag, settled } from "bide";
import { z } from "zod";

const stepped = dag("stepped", { params: z.object({ name: z.string().default("fetch") }) });
const regions = stepped.task("regions", { run: () => ["eu", "us"] });
stepped.task("ship", {
  each: regions,
  async run({ step, item, params }) {
    await step(params.name, () => ({ region: item, name: params.name }));
    await step("optional", () => Promise.reject(new Error(`No ${params.name}`))).catch(() => null);
    await step.sleep("settle", "200ms");
    const first = await step.waitForEvent("approve", { timeout: "1d", schema: z.object({ ok: z.boolean() }) });
    const rest = await Promise.all(["legal", "finance"].map((name) => step.waitForEvent(name, { timeout: "1d" })));
    return [first, ...rest];
  },
});

const paged = dag("paged", { params: z.object({ pages: z.int() }) });
paged.task("pull", {
  async run({ step, params }) {
    const numbers = Array.from({ length: params.pages }, (_, index) => index + 1);
    await Promise.all(numbers.map((page) => step(`page ${page}`, () => `Rows of page ${page}. `.repeat(10))));
    await step.waitForEvent("more", { timeout: "1d" });
  },
});

const leased = dag("leased");
const cluster = leased.task("cluster", { run: () => "made" });
const job = leased.waitForEvent("job", { after: [cluster], timeout: "1d" });
leased.task("summary", { after: [settled(job)], run: () => null });
leased.task("remove", {
  teardownOf: cluster,
  after: [job],
  run: ({ step }) => step.waitForEvent("removed", { timeout: "1d" }),
});

const caller = dag("caller");
caller.task("delegate", { run: async ({ step }) => (await step.call("sign", leased)).state });

const keyed = dag("keyed", {
  params: z.object({ tenant: z.string().default("acme"), urgent: z.boolean().default(false) }),
  key: ({ params }) => params.tenant,
  maxActiveRunsPerKey: 2,
  priority: ({ params }) => (params.urgent ? 10 : 0),
  labels: ({ params }) => ({ tenant: params.tenant }),
});
keyed.task("hold", {
  pool: { name: "crm", key: ({ params }) => params.tenant },
  run: ({ signal }) => new Promise((resolve) => signal.addEventListener("abort", () => resolve(null))),
});

const bouncy = dag("bouncy", { debounce: "10s", priority: 3, around: (_context, next) => next() });
bouncy.task("work", { run: () => null });

export const durableDags = [stepped, caller, paged, leased, keyed, bouncy];
