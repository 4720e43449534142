import type { V4WorkerOptionsShape } from "miniflare";

export const TEST_TOKEN = "test-token-0123456789abcdef0123456789";
export const COMPATIBILITY_DATE = "2026-12-01";

/** Keeps wrangler and Miniflare from calling home. */
export const OFFLINE_ENV = {
  WRANGLER_SEND_METRICS: "false",
  WRANGLER_SEND_ERROR_REPORTS: "false",
  WRANGLER_HIDE_BANNER: "true", // The banner is what looks for updates.
  CLOUDFLARE_CF_FETCH_ENABLED: "false",
};

export const QUEUE_CONSUMER = { maxBatchSize: 10, maxBatchTimeout: 0 };

/** The bindings of wrangler.toml, in Miniflare's words. */
export const bideBindings = {
  compatibilityDate: COMPATIBILITY_DATE,
  bindings: { BIDE_TOKEN: TEST_TOKEN },
  durableObjects: {
    BIDE_DAG: { className: "DagObject", useSQLite: true },
    BIDE_TASK: { className: "TaskObject", useSQLite: true },
    BIDE_RUNNER: { className: "RunnerObject", useSQLite: true },
  },
  queueProducers: { BIDE_QUEUE: "bide" },
  queueConsumers: { bide: QUEUE_CONSUMER },
  d1Databases: { BIDE_DB: "bide" },
} satisfies V4WorkerOptionsShape;
