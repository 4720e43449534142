import { type ParamsInputOf, dag } from "bide";
import { z } from "zod";
import { same } from "./same.ts";

export const billing = dag("billing", {
  params: z.object({ region: z.string().default("eu"), day: z.iso.date().transform((day) => new Date(day)) }),
  webhook: { scheme: "github", secret: (env) => env.HOOK_SECRET, key: ({ params }) => params.region },
  onFailure: ({ params }) => same<Date>()(params.day),
  defaults: { retryPolicy: ({ params }) => (params.region === "eu" ? { action: "retry" } : undefined) },
});

declare const input: ParamsInputOf<typeof billing>;
same<{ region?: string | undefined; day: string }>()(input);

const extract = billing.task("extract", {
  run: async ({ params, env, inputs, item }) => {
    same<{ region: string; day: Date }>()(params);
    same<KVNamespace>()(env.CACHE);
    same<string>()(env.HOOK_SECRET);
    same<undefined>()(item);
    // @ts-expect-error not a binding
    console.log(env.NOPE);
    // @ts-expect-error not upstream
    console.log(inputs.nope);
    return [{ at: new Date(), cents: 1, notes: ["a", undefined], format: () => "" }];
  },
});

const silent = billing.task("silent", { run: () => {} });

const mapped = billing.task("mapped", {
  each: extract,
  circuitBreaker: { maxFailures: 1, key: ({ item }) => item.at },
  run: ({ item }) => {
    same<{ at: string; cents: number; notes: (string | null)[] }>()(item);
    return item.cents;
  },
});

const file = billing.sensor("file", { timeout: "1h", poke: async ({ env }) => (await env.CACHE.get("k")) ?? false });
const approval = billing.waitForEvent("approval", { timeout: "1d", schema: z.object({ ok: z.boolean() }) });
const anything = billing.waitForEvent("anything", { timeout: "1d" });
const nap = billing.sleep("nap", { after: [approval], duration: "1h", when: ({ inputs }) => inputs.approval.ok });

billing.task("strict", {
  after: [silent, mapped, file, approval, anything, nap],
  run: ({ inputs }) => {
    same<undefined>()(inputs.silent);
    same<(number | null)[]>()(inputs.mapped);
    same<string>()(inputs.file);
    same<{ ok: boolean }>()(inputs.approval);
    same<unknown>()(inputs.anything);
    same<undefined>()(inputs.nap);
  },
});

billing.task("lenient", {
  run: ({ inputs }) => same<string | undefined>()(inputs.file),
  after: [file],
  triggerRule: "all_done",
});

type Tree = { at: Date; children: Tree[] };
declare const tree: Tree;
const recursive = billing.task("recursive", { run: () => tree });
billing.task("reader", { after: [recursive], run: ({ inputs }) => same<string>()(inputs.recursive.children[0]!.at) });
