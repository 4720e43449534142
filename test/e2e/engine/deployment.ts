import type { ChildProcess } from "node:child_process";
import { subscribe } from "node:diagnostics_channel";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync, statfsSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createClient } from "../../../src/client/index.ts";
import { TEST_TOKEN } from "../../support/bindings.ts";
import { startWorker, type WorkerOptions } from "../../support/server.ts";

const WAIT = "50s";

export interface Call {
  dagId: string;
  runId: string;
  taskId: string;
  tryNumber: number;
  rescheduleCount: number;
  /** "run", or the name of a callback. */
  from: string;
}

export type Answer = "succeed" | "busy" | "throw" | "fail" | "skip";

// Miniflare does not expose its workerd, but Node announces each process that this one starts.
const children: ChildProcess[] = [];
subscribe("child_process", (message) => children.push((message as { process: ChildProcess }).process));

/** Local workerd stands still during each fsync. Memory outlives a killed process just as a disk does, and is far quicker. */
function dataRoot() {
  const memory = existsSync("/dev/shm") && statfsSync("/dev/shm");
  return memory && memory.bavail * memory.bsize > 2 ** 30 ? "/dev/shm" : tmpdir();
}

/** One of ./workers on real workerd, with data that outlives restarts, and the outside world that its tasks call. */
export class Deployment {
  readonly calls: Call[] = [];
  readonly logs: string[] = [];
  /** By DAG id. Without one, a task succeeds. */
  readonly answers: Record<string, (call: Call) => Answer | Promise<Answer>> = {};
  readonly folder = mkdtempSync(join(dataRoot(), "bide-engine-"));
  worker!: Awaited<ReturnType<typeof startWorker>>;
  client!: ReturnType<typeof createClient>;
  #workerd: ChildProcess | undefined;
  readonly main: string;

  constructor(name: string) {
    this.main = `test/e2e/engine/workers/${name}.ts`;
  }

  async start(settings: object = {}, more: Partial<WorkerOptions> = {}) {
    const known = children.length;
    this.worker = await startWorker({
      ...more,
      main: this.main,
      persist: this.folder,
      miniflare: {
        ...more.miniflare,
        bindings: { BIDE_TOKEN: TEST_TOKEN, SETTINGS: JSON.parse(JSON.stringify(settings)) },
      },
      onLog: (line) => this.logs.push(line),
      outbound: async (request) => {
        const call = (await request.json()) as Call;
        this.calls.push(call);
        return new Response((await this.answers[call.dagId]?.(call)) ?? "succeed");
      },
    });
    this.#workerd = children.slice(known).findLast((child) => child.spawnfile.includes("workerd"));
    this.client = createClient({ baseUrl: this.worker.url, token: this.worker.token });
    return this;
  }

  /** Queue messages, which Miniflare keeps in memory, die with it. */
  async kill() {
    const workerd = this.#workerd;
    if (!workerd) throw new Error("No workerd of this deployment is running.");
    this.#workerd = undefined;
    const exited = once(workerd, "exit");
    workerd.kill("SIGKILL");
    await Promise.all([exited, this.worker.stop()]);
  }

  async remove() {
    if (this.#workerd) await this.kill();
    rmSync(this.folder, { recursive: true, force: true });
  }

  callsOf(filter: Partial<Call>) {
    const wanted = Object.entries({ from: "run", ...filter });
    return this.calls.filter((call) => wanted.every(([key, value]) => call[key as keyof Call] === value));
  }

  async sql<Row = Record<string, unknown>>(query: string): Promise<Row[]> {
    const db = await this.worker.miniflare.getD1Database("BIDE_DB");
    return (await db.prepare(query).all()).results as Row[];
  }

  /** Starts a run and waits for its end. */
  run(dagId: string, runId?: string) {
    return this.client.trigger(dagId, { runId }, { wait: WAIT });
  }

  ended(dagId: string, runId: string) {
    return this.client.getRun(dagId, runId, { wait: WAIT });
  }

  async taskStates(dagId: string, runId: string) {
    const { items } = await this.client.listTaskInstances(dagId, runId, { limit: 1_000 });
    return Object.fromEntries(items.map(({ taskId, state }) => [taskId, state]));
  }
}

/** An answer that keeps its task running until `open` is called. */
export function gate() {
  const { promise, resolve } = Promise.withResolvers<Answer>();
  return { answer: promise, open: () => resolve("succeed") };
}
