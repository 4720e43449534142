import { dag, httpPolicy } from "bide";
import { z } from "zod";

const d = dag("mistakes");
const run = () => 1;
const number = d.task("number", { run });

// @ts-expect-error a reschedule needs a bound
d.task("a", { run, retryPolicy: { on: Error, action: "reschedule" } });
// @ts-expect-error also in a list
d.task("b", { run, retryPolicy: [{ on: (error) => error.message === "", action: "reschedule", delay: "1m" }] });
// @ts-expect-error also from a function
d.task("c", { run, retryPolicy: ({ tryNumber }) => ({ action: "reschedule", delay: `${tryNumber}m` }) });
// @ts-expect-error also in the defaults
dag("d", { defaults: { retryPolicy: { action: "reschedule" } } });
// @ts-expect-error a bound on another action
d.task("e", { run, retryPolicy: { on: Error, action: "retry", maxReschedules: 2 } });
// @ts-expect-error no such action
d.task("f", { run, retryPolicy: { on: Error, action: "again" } });
// @ts-expect-error the HTTP policy needs its bound
httpPolicy({});
// @ts-expect-error a duration has a unit
d.task("g", { run, retryDelay: 30 });
// @ts-expect-error no such option
d.task("h", { run, retires: 2 });
// @ts-expect-error no such trigger rule
d.task("i", { run, triggerRule: "any" });
// @ts-expect-error not a list
d.task("j", { run, each: number });
// @ts-expect-error a sensor needs a timeout
d.sensor("k", { poke: run });
// @ts-expect-error a sleep cannot be mapped
d.sleep("l", { duration: "1h", each: number });
dag("m", {
  params: z.object({ id: z.string() }),
  // @ts-expect-error the mapping must give the params
  webhook: { scheme: "stripe", secret: () => "", map: () => ({ id: 1 }) },
});
