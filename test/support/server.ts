import { resolve } from "node:path";
import { build } from "esbuild";
import { convertV4MiniflareOptions, Miniflare, Response } from "miniflare";
import type { V4FetchHandler, V4WorkerOptions, V4WorkerOptionsShape } from "miniflare";
import { bideBindings, COMPATIBILITY_DATE, QUEUE_CONSUMER, TEST_TOKEN } from "./bindings.ts";

const ROOT = resolve(import.meta.dirname, "../..");

/** The main Worker's name, for another Worker's `scriptName` or service binding. */
export const MAIN_WORKER = "bide";

export interface ExtraWorker {
  name: string;
  main: string;
  /** The queues it consumes. It is bound to the main Worker's BIDE_DAG and BIDE_TASK. */
  consumes?: string[];
  vars?: Record<string, string>;
  /** Laid over its Miniflare options, key by key. */
  miniflare?: V4WorkerOptionsShape;
}

export interface WorkerOptions {
  /** The entry module: absolute, or relative to the repository. */
  main: string;
  /** Variables and secrets. `BIDE_TOKEN: undefined` serves without a token. */
  vars?: Record<string, string | undefined>;
  /** A folder for objects and D1, to start again on the same data. Default: a temporary one. */
  persist?: string;
  /** Default: a free one. */
  port?: number;
  /** Opens workerd's inspector; 0 is a free port. */
  inspectorPort?: number;
  /** A folder to bind as BIDE_ASSETS. */
  assets?: string;
  /** More producers of the main Worker: binding name to queue name. */
  queues?: Record<string, string>;
  workers?: ExtraWorker[];
  /** Answers every `fetch` of the Workers in place of the network. Default: only 127.0.0.1 and localhost are reached. */
  outbound?: (request: Request) => globalThis.Response | Promise<globalThis.Response>;
  /** Receives the Workers' console lines. Default: they are printed. */
  onLog?: (line: string, level: string) => void;
  /** Laid over the main Worker's Miniflare options, key by key. */
  miniflare?: V4WorkerOptionsShape;
}

export interface RunningWorker {
  /** The origin, with no slash at the end. */
  url: string;
  token: string;
  miniflare: Miniflare;
  /** Requests a path of the Worker, with the token unless `init` has its own Authorization. */
  fetch(this: void, path: string, init?: RequestInit): Promise<globalThis.Response>;
  /** Fires the cron trigger, and resolves when its handler has finished. */
  fireCron(this: void, scheduledTimeMs?: number): Promise<void>;
  stop(this: void): Promise<void>;
}

/** Bundles a Worker with the settings that wrangler uses. */
export async function bundleWorker(main: string): Promise<string> {
  const { outputFiles } = await build({
    entryPoints: [resolve(ROOT, main)],
    tsconfig: resolve(ROOT, "tsconfig.json"),
    bundle: true,
    write: false,
    keepNames: true,
    format: "esm",
    target: "es2024",
    conditions: ["workerd", "worker", "browser"],
    external: ["cloudflare:*", "node:*"],
  });
  return outputFiles.map((file) => file.text).join("");
}

function loopbackOnly(request: Request): Promise<globalThis.Response> | globalThis.Response {
  if (["127.0.0.1", "localhost"].includes(new URL(request.url).hostname)) return fetch(request);
  return new globalThis.Response(`Tests do not reach ${request.url}. Pass \`outbound\` to startWorker.`, {
    status: 502,
  });
}

/** Miniflare has its own Request and Response classes; the tests' mocks use Node's. */
function asService(outbound: NonNullable<WorkerOptions["outbound"]>): V4FetchHandler {
  return async (request) => {
    const body = request.body && (await request.arrayBuffer());
    const reply = await outbound(
      new Request(request.url, { method: request.method, headers: [...request.headers], body }),
    );
    return new Response(reply.body && (await reply.arrayBuffer()), {
      status: reply.status,
      headers: [...reply.headers],
    });
  };
}

async function modulesOf(main: string) {
  return [{ type: "ESModule" as const, path: "worker.js", contents: await bundleWorker(main) }];
}

async function mainWorker(options: WorkerOptions): Promise<V4WorkerOptions> {
  const vars = Object.entries<string | undefined>({ ...bideBindings.bindings, ...options.vars });
  return {
    ...bideBindings,
    name: MAIN_WORKER,
    modules: await modulesOf(options.main),
    bindings: Object.fromEntries(vars.filter((entry): entry is [string, string] => entry[1] !== undefined)),
    queueProducers: { ...bideBindings.queueProducers, ...options.queues },
    ...(options.assets && {
      assets: {
        directory: resolve(ROOT, options.assets),
        binding: "BIDE_ASSETS",
        run_worker_first: true,
        routerConfig: { has_user_worker: true, invoke_user_worker_ahead_of_assets: true },
        assetConfig: { html_handling: "none", not_found_handling: "none" },
      },
    }),
    ...options.miniflare,
  };
}

async function extraWorker(worker: ExtraWorker): Promise<V4WorkerOptions> {
  const { BIDE_DAG, BIDE_TASK } = bideBindings.durableObjects;
  return {
    name: worker.name,
    compatibilityDate: COMPATIBILITY_DATE,
    modules: await modulesOf(worker.main),
    bindings: worker.vars,
    durableObjects: {
      BIDE_DAG: { ...BIDE_DAG, scriptName: MAIN_WORKER },
      BIDE_TASK: { ...BIDE_TASK, scriptName: MAIN_WORKER },
    },
    queueConsumers: Object.fromEntries((worker.consumes ?? []).map((queue) => [queue, QUEUE_CONSUMER])),
    ...worker.miniflare,
  };
}

/** Serves a Worker on real workerd, with Bide's bindings. */
export async function startWorker(options: WorkerOptions): Promise<RunningWorker> {
  const { onLog } = options;
  const outboundService = asService(options.outbound ?? loopbackOnly);
  const workers = await Promise.all([mainWorker(options), ...(options.workers ?? []).map(extraWorker)]);
  const miniflare = new Miniflare(
    convertV4MiniflareOptions({
      host: "127.0.0.1",
      port: options.port ?? 0,
      inspectorPort: options.inspectorPort,
      cf: false,
      telemetry: { enabled: false },
      logRequests: false,
      unsafeTriggerHandlers: true,
      resourcePersistencePath: options.persist,
      handleStructuredLogs: onLog && (({ message, level }) => onLog(message, level)),
      workers: workers.map((worker) => ({ outboundService, ...worker })),
    }),
  );
  const { origin: url } = await miniflare.ready.catch(async (error: unknown) => {
    await miniflare.dispose();
    throw error;
  });
  const token = options.vars?.BIDE_TOKEN ?? TEST_TOKEN;

  return {
    url,
    token,
    miniflare,
    fetch(path, init) {
      const headers = new Headers(init?.headers);
      if (!headers.has("authorization")) headers.set("authorization", `Bearer ${token}`);
      return fetch(url + path, { ...init, headers });
    },
    async fireCron(scheduledTimeMs = Date.now()) {
      const query = new URLSearchParams({ cron: "* * * * *", time: String(scheduledTimeMs) });
      const reply = await fetch(`${url}/cdn-cgi/local/scheduled?${query.toString()}`);
      const outcome = await reply.text();
      if (!reply.ok) throw new Error(`The cron trigger failed: ${outcome}`);
    },
    stop: () => miniflare.dispose(),
  };
}
