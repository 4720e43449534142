import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { type Client, createClient } from "../../src/client/index.ts";
import { limits } from "../../src/contract/limits.ts";
import type { RunView } from "../../src/contract/views/run.ts";
import { type RunningWorker, startWorker, type WorkerOptions } from "../../test/support/server.ts";
import type { BenchSettings } from "../workers/settings.ts";
import { withScratch } from "./scratch.ts";
import { inFlight, range } from "./timing.ts";

export interface Server extends RunningWorker {
  client: Client;
}

export interface ServerOptions extends Omit<WorkerOptions, "main"> {
  settings?: BenchSettings;
}

export const WAIT = { wait: "4m" };

export const benchVars = (settings?: BenchSettings): Record<string, string> => ({
  BENCH: JSON.stringify({ farMonth: ((new Date().getUTCMonth() + 6) % 12) + 1, ...settings }),
});

/** workerd notes each alarm that is moved while it is due. Nothing is wrong then. */
export function onLog(line: string): void {
  if (!line.startsWith("NOSENTRY SQLite alarm")) console.error(line);
}

/** Lends `use` one of bench/workers, with its state on disk: in `options.persist`, or else in a new folder. */
export async function withServer<Result>(
  worker: string,
  options: ServerOptions,
  use: (server: Server) => Promise<Result>,
): Promise<Result> {
  if (options.persist === undefined) return withScratch((persist) => withServer(worker, { ...options, persist }, use));
  const main = `bench/workers/${worker}-worker.ts`;
  const running = await startWorker({ ...options, main, onLog, vars: benchVars(options.settings) });
  try {
    return await use({ ...running, client: createClient({ baseUrl: running.url, token: running.token }) });
  } finally {
    await running.stop();
  }
}

export function assertSuccess(run: RunView): void {
  assert.equal(
    run.state,
    "success",
    `Run ${run.runId} of ${run.dagId}: ${run.state}, ${JSON.stringify(run.taskCounts)}`,
  );
}

export async function runToEnd({ client }: Server, dagId: string, params?: unknown): Promise<RunView> {
  const run = await client.trigger(dagId, { params }, WAIT);
  assertSuccess(run);
  return run;
}

export const waitForRuns = ({ client }: Server, dagId: string, runIds: string[]): Promise<void> =>
  inFlight(runIds, async (runId) => assertSuccess(await client.getRun(dagId, runId, WAIT)));

/** As the `many` workload does: a request to start each run, then a request to wait for each. */
export async function runMany(server: Server, dagId: string, count: number): Promise<string[]> {
  const runIds = range(count).map(() => randomUUID());
  await inFlight(runIds, (runId) => server.client.trigger(dagId, { runId }));
  await waitForRuns(server, dagId, runIds);
  return runIds;
}

/** Starts the runs in the largest batches that the API takes. */
export async function startRuns({ client }: Server, dagId: string, count: number, params?: unknown): Promise<string[]> {
  const runIds = range(count).map(() => randomUUID());
  for (let from = 0; from < count; from += limits.runsPerRequest) {
    const batch = runIds.slice(from, from + limits.runsPerRequest);
    await client.triggerBatch(
      dagId,
      batch.map((runId) => ({ runId, params })),
    );
  }
  return runIds;
}

/** The sum of a metric's samples. Metrics come from D1, and wake no object. */
export async function readMetric({ client }: Server, name: string, label = ""): Promise<number> {
  const lines = (await client.metrics()).split("\n");
  const samples = lines.filter((line) => line.startsWith(`${name}{`) && line.includes(label));
  return samples.reduce((total, line) => total + Number(line.split(" ").at(-1)), 0);
}

export const succeededRuns = (server: Server): Promise<number> =>
  readMetric(server, "bide_runs_total", 'state="success"');
