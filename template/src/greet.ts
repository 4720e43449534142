import { dag } from "bide";
import { z } from "zod";

export class BusyError extends Error {}

export const greet = dag("greet", {
  schedule: "0 9 * * *",
  params: z.object({ name: z.string().default("world") }),
});

const lookup = greet.task("lookup", {
  // "Not yet" spends no retry: look again each second, ten times at most.
  retryPolicy: { on: BusyError, action: "reschedule", delay: "1s", maxReschedules: 10, reason: "Directory busy" },
  // "It is down": after three failures in a row, stop calling it for an hour.
  circuitBreaker: { maxFailures: 3, resetDelay: "1h" },
  run: ({ params, rescheduleCount }) => {
    // Put a real call here. This one is busy the first two times.
    if (rescheduleCount < 2) throw new BusyError("Try again later");
    return { name: params.name };
  },
});

greet.task("send", {
  after: [lookup],
  run: ({ inputs, log }) => {
    const greeting = `Hello, ${inputs.lookup.name}!`;
    log.info(greeting);
    return greeting;
  },
});
