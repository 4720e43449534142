// What the engines' adapters share: ports, processes and requests.
import { spawn, type SpawnOptions } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { type AddressInfo, connect, createServer } from "node:net";
import { resolve } from "node:path";
import { poll } from "../support/timing.ts";
import type { Endpoint } from "./peer.ts";

export const SERVICES = resolve(import.meta.dirname, "services");

/** A socket of the Worker itself. The usual one leads through Miniflare's entry Worker, which Cloudflare does not have. */
export const DIRECT_SOCKET = { unsafeDirectSockets: [{ host: "127.0.0.1", port: 0 }] };

export function versionOf(packageFolder: string): string {
  return (JSON.parse(readFileSync(resolve(packageFolder, "package.json"), "utf8")) as { version: string }).version;
}

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

export async function retry(what: string, action: () => Promise<unknown>): Promise<void> {
  await poll(
    what,
    20,
    () =>
      action().then(
        () => true,
        () => false,
      ),
    60_000,
  );
}

export const listening = (port: number): Promise<void> =>
  retry(`port ${port}`, async () => {
    const socket = connect(port, "127.0.0.1");
    await once(socket, "connect");
    socket.destroy();
  });

/** A GET, or with a body a POST. */
export async function http<Result>(
  url: string,
  body?: unknown,
  headers?: Record<string, string>,
  method = "POST",
): Promise<Result> {
  const response = await fetch(
    url,
    body === undefined
      ? { headers }
      : { method, body: JSON.stringify(body), headers: { "content-type": "application/json", ...headers } },
  );
  if (!response.ok) throw new Error(`${url}: ${response.status} ${await response.text()}`);
  return (await response.json()) as Result;
}

/** Starts a server, and gives the function that stops it. */
export function serve(command: string, args: (string | number)[], options?: SpawnOptions): () => Promise<void> {
  const child = spawn(command, args.map(String), { stdio: "ignore", ...options });
  const exited = once(child, "exit");
  return async () => {
    child.kill("SIGINT");
    const impatience = setTimeout(() => child.kill("SIGKILL"), 3_000);
    await exited;
    clearTimeout(impatience);
  };
}

/** For an engine that is a library: our own handler starts a run at `POST /id`, and holds `GET /id` until it ends. */
export const handlerAt = (origin: string): Endpoint => ({
  trigger: (workload, id) => http(`${origin}/${id}`, { workload }),
  wait: (_workload, id) => http(`${origin}/${id}`),
});
