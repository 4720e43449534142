// DAGs whose values, waits and circuits are easy to show or to send wrongly.
import { dag } from "bide";
import { z } from "zod";
import { BusyError, call } from "./call-service.ts";

const tier = z.enum(["free", "paid"]).meta({ id: "Tier" });

const form = dag("form", {
  params: z.object({
    text: z.string().default("One.\n\nTwo.\n\nThree."),
    title: z.string().default("Untitled"),
    mode: z.enum(["fast", "slow"]).default("fast"),
    dry: z.boolean().default(true),
    count: z.number().min(1).optional(),
    owner: z.string().nullable().default(null),
    tier: tier.nullable().optional(),
  }),
});
form.task("keep", { run: ({ params }) => params });

const loose = dag("loose", { params: z.looseObject({ name: z.string().default("none") }) });
loose.task("keep", { run: () => null });

const bare = dag("bare");
bare.task("keep", { run: () => null });

const review = dag("review");
const draft = review.waitForEvent("draft", { timeout: "1d" });
const verdict = z.object({ score: z.int().max(5), by: z.string() });
review.waitForEvent("verdict", { after: [draft], schema: verdict, timeout: "1d" });

/** Never due during a test. Its runs wait until they are cancelled. */
const tokyo = dag("tokyo", {
  schedule: "0 9 29 2 *",
  timezone: "Asia/Tokyo",
  startDate: "2000-01-01",
  except: ["2008-02-29", "2012-02-29"],
});
tokyo.waitForEvent("go", { timeout: "1d" });

const sharers = ["north", "south"].map((id) => {
  const flow = dag(id);
  flow.task("ship", { circuitBreaker: { maxFailures: 1, key: "carrier" }, run: () => "shipped" });
  return flow;
});

const tenants = dag("tenants", { params: z.object({ tenant: z.string() }) });
tenants.task("bill", {
  circuitBreaker: { maxFailures: 2, key: ({ params }) => params.tenant, whenOpen: "wait", maxWait: "2h" },
  run: () => call("billing"),
});

const busy = dag("busy");
const retryPolicy = { on: BusyError, action: "reschedule", delay: "30m", rescheduleTimeout: "9h" } as const;
const refuse = () => Promise.reject(new BusyError("Busy"));
busy.task("last", { retryPolicy: { ...retryPolicy, maxReschedules: 1 }, run: refuse });
busy.task("early", { retryPolicy: { ...retryPolicy, maxReschedules: 4 }, run: refuse });
const cities = busy.task("cities", { run: () => ["Oslo", "Lima"] });
busy.task("visit", { each: cities, retryPolicy, run: ({ item }) => (item === "Lima" ? refuse() : item) });

const mute = dag("mute");
for (const id of ["a", "b", "c", "d", "e"]) mute.task(id, { run: () => Promise.reject(new TypeError("")) });

const nap = dag("nap");
nap.sleep("rest", { duration: "12h" });

export const awkwardDags = [form, loose, bare, review, tokyo, ...sharers, tenants, busy, mute, nap];
