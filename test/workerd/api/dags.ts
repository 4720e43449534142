import { z } from "zod";
import { asset, dag, FailError, httpPolicy } from "../../../src/index.ts";

export const SECRETS = {
  STANDARD_SECRET: "whsec_c3RhbmRhcmQtc2VjcmV0LWZvci10ZXN0cw==",
  GITHUB_SECRET: "github-secret-for-tests",
  STRIPE_SECRET: "whsec_stripe-secret-for-tests",
};
const secret = (name: string) => (env: object) => Reflect.get(env, name);

/** Tasks and tests share an isolate. A task fails while its DAG's id, or its tenant, is in here. */
export const outages = new Set<string>();

function callService(name: string) {
  if (outages.has(name)) throw new Error(`${name} is down`);
  return "answered";
}

const greet = dag("greet", {
  description: "Says hello",
  tags: ["demo"],
  params: z.object({ name: z.string().default("world") }),
});
const compose = greet.task("compose", {
  run: ({ params, log }) => {
    log("composing");
    log.warn("for", params.name);
    return `Hello, ${params.name}`;
  },
});
greet.task("shout", { after: [compose], run: ({ inputs }) => inputs.compose.toUpperCase() });

const crowded = dag("crowded");
crowded.task("submit", {
  retries: 1,
  retryDelay: "1ms",
  retryPolicy: { on: Error, action: "reschedule", delay: "1ms", maxReschedules: 2, reason: "cluster full" },
  run: () => {
    throw new Error("no room");
  },
});

const mapped = dag("mapped");
const list = mapped.task("list", { run: () => [1, 2, 3] });
mapped.task("double", { each: list, run: ({ item }) => item * 2 });

const fragile = dag("fragile");
const first = fragile.task("first", { run: () => callService("fragile") });
fragile.task("second", { after: [first], run: () => "done" });

const approval = dag("approval");
approval.task("ask", { run: ({ eventUrl }) => eventUrl("decide") });
approval.waitForEvent("decide", { schema: z.object({ approved: z.boolean() }), timeout: "1d" });

const late = dag("late", { deadline: "1ms" });
late.sleep("nap", { duration: "1d" });

// 29 February, so that no tick comes while the tests run.
const leap = dag("leap", { schedule: "30 6 29 2 *", timezone: "Europe/Berlin", tags: ["demo", "rare"] });
leap.task("report", { updates: [asset("reports")], run: () => "sent" });

const digest = dag("digest", { schedule: asset("reports") });
digest.sleep("nap", { duration: "1d" });

const stalled = dag("stalled", { schedule: { every: "3650d" } });
stalled.sleep("nap", { duration: "1d" });

const guarded = dag("guarded");
guarded.task("call", { circuitBreaker: { maxFailures: 2, resetDelay: "1h" }, run: () => callService("guarded") });

const tenants = dag("tenants", { params: z.object({ tenant: z.string() }) });
tenants.task("sync", {
  circuitBreaker: { maxFailures: 1, key: ({ params }) => params.tenant },
  run: ({ params }) => callService(params.tenant),
});

const sharers = ["left", "right"].map((id) => {
  const sharer = dag(id);
  sharer.task("call", { circuitBreaker: { maxFailures: 1, key: "partner" }, run: () => callService("partner") });
  return sharer;
});

const pooled = dag("pooled");
pooled.task("query", { pool: "warehouse", run: () => "rows" });

const standard = dag("standard", {
  params: z.object({ order: z.number() }),
  webhook: { scheme: "standard", secret: secret("STANDARD_SECRET") },
});
const github = dag("github", {
  webhook: { scheme: "github", secret: secret("GITHUB_SECRET"), map: ({ body }: any) => ({ ref: body.ref }) },
});
const stripe = dag("stripe", {
  webhook: {
    scheme: "stripe",
    secret: secret("STRIPE_SECRET"),
    filter: ({ body }: any) => body.type === "invoice.paid",
    map: ({ body }: any) => ({ customer: body.customer }),
    key: ({ body }: any) => body.customer,
  },
});
standard.task("echo", { run: ({ params }) => params });
github.task("echo", { run: ({ params }) => params });
stripe.task("echo", { run: ({ params }) => params });

const review = dag("review", {
  webhook: { scheme: "github", secret: secret("GITHUB_SECRET"), key: ({ body }: any) => body.title?.slice(0, 6) },
});
review.task("ask", { run: ({ eventUrl }) => eventUrl("verdict") });
review.waitForEvent("verdict", { timeout: "1d" });

const throttled = dag("throttled");
throttled.task("call", {
  retryPolicy: httpPolicy({ rescheduleTimeout: "1h", delay: "1ms" }),
  run: ({ rescheduleCount, env }) => {
    if (rescheduleCount === 0) throw new Response('{"reason":"rateLimitExceeded"}'.padEnd(100_000), { status: 403 });
    throw new Error(`Sync failed with ${secret("BIDE_TOKEN")(env)}`, { cause: new Response(null, { status: 502 }) });
  },
});

const doomed = dag("doomed");
doomed.task("fail", {
  run: () => {
    throw new FailError("refused");
  },
});

export const options = {
  dags: [
    greet,
    crowded,
    mapped,
    fragile,
    approval,
    late,
    leap,
    digest,
    stalled,
    guarded,
    tenants,
    ...sharers,
    pooled,
    standard,
    github,
    stripe,
    review,
    throttled,
    doomed,
  ],
  pools: { warehouse: { slots: 2 }, mail: { slots: 1, rateLimit: { limit: 10, per: "1m" } } },
};

/** With literal ids only, for the typed client. */
export const typedDags = [greet, tenants, approval] as const;
