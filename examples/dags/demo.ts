// What `npm start` shows. Each run is rescheduled twice; two runs open the circuit, and the third is skipped by it.
import { dag } from "bide";
import { z } from "zod";

class NotReadyError extends Error {
  override name = "NotReadyError";
}

export const demo = dag("demo", {
  description: "A reschedule and an open circuit, with no network",
  tags: ["example"],
  params: z.object({
    notReadyTimes: z.int().min(0).default(2).describe("How often the report is not ready yet"),
    partnerDown: z.boolean().default(true).describe("Whether the upload fails"),
  }),
});

const report = demo.task("report", {
  retryPolicy: {
    on: NotReadyError,
    action: "reschedule",
    delay: "500ms",
    maxReschedules: 5,
    reason: "Report not ready",
  },
  run: ({ params, rescheduleCount, log }) => {
    if (rescheduleCount < params.notReadyTimes) throw new NotReadyError("The report is still being built");
    log(`Ready after ${rescheduleCount} reschedules, and still on the first try`);
    return { rows: 1_250 };
  },
});

const upload = demo.task("upload", {
  after: [report],
  circuitBreaker: { maxFailures: 2, resetDelay: "5m" },
  run: ({ params, inputs }) => {
    if (params.partnerDown) throw new Error("The partner is down");
    return { uploaded: inputs.report.rows };
  },
});

demo.task("confirm", {
  after: [upload],
  run: ({ inputs, log }) => log(`The partner has ${inputs.upload.uploaded} rows`),
});
