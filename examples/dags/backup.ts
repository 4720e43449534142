// Exports each database from a replica that exists only for the run. Each export is submitted once and then polled,
// and the replica is removed however the run ends.
import { dag, httpPolicy } from "bide";
import { z } from "zod";
import { getJson, postJson, submitJson } from "../services.ts";

class ExportFailed extends Error {}

const exportSchema = z.discriminatedUnion("status", [
  z.object({ status: z.literal("running") }),
  z.object({ status: z.literal("done"), url: z.url() }),
  z.object({ status: z.literal("failed"), reason: z.string() }),
]);

const http = httpPolicy({ rescheduleTimeout: "1h" });

export const backup = dag("backup", {
  description: "Exports each database from a temporary replica",
  tags: ["example"],
  schedule: "0 3 * * *",
  timeout: "12h",
  defaults: { retries: 2, retryPolicy: http },
});

// The replica is named after the run, so the teardown finds it even if this task's answer was lost.
const replica = backup.task("replica", {
  async run(context) {
    const answer = await submitJson(context, "DATABASES_URL", "/replicas", { name: context.runId });
    return z.object({ databases: z.array(z.string()) }).parse(answer).databases;
  },
});

const exported = backup.task("export", {
  each: replica,
  // A plain retry would poll the same dead job. `fresh` drops the steps, so another is submitted.
  retryPolicy: [{ on: ExportFailed, action: "retry", fresh: true }, http],
  async run({ step, item, runId, env }) {
    const jobId = await step("submit", async (own) => {
      const answer = await submitJson({ env, ...own }, "DATABASES_URL", "/exports", { replica: runId, database: item });
      return z.object({ id: z.string() }).parse(answer).id;
    });
    return step.poll(
      "ready",
      async (own) => {
        const path = `/exports?id=${encodeURIComponent(jobId)}`;
        const job = exportSchema.parse(await getJson({ env, ...own }, "DATABASES_URL", path));
        if (job.status === "failed") throw new ExportFailed(job.reason);
        return job.status === "done" && job.url;
      },
      { interval: "30s", backoff: "exponential", maxInterval: "5m", timeout: "6h" },
    );
  },
});

backup.task("remove-replica", {
  teardownOf: replica,
  after: [exported],
  run: (context) => postJson(context, "DATABASES_URL", "/replicas/remove", { name: context.runId }),
});
