import { once } from "node:events";
import { MAIN_WORKER } from "../../test/support/server.ts";
import type { Server } from "./server.ts";

/** The MB that the Worker's isolate keeps alive. The server needs `inspectorPort`. */
export async function liveHeapMb({ miniflare }: Server): Promise<number> {
  const socket = new WebSocket(new URL(`/${MAIN_WORKER}`, await miniflare.getInspectorURL()).href);
  const replies = new Map<number, (result: unknown) => void>();
  socket.addEventListener("message", ({ data }) => {
    const { id, result } = JSON.parse(String(data)) as { id: number; result: unknown };
    replies.get(id)?.(result);
  });
  const send = (method: string): Promise<unknown> =>
    new Promise((resolve) => {
      const id = replies.size + 1;
      replies.set(id, resolve);
      socket.send(JSON.stringify({ id, method }));
    });

  await once(socket as never, "open");
  try {
    // A snapshot begins with a full collection. workerd does not answer HeapProfiler.collectGarbage.
    await send("HeapProfiler.takeHeapSnapshot");
    const heap = (await send("Runtime.getHeapUsage")) as { usedSize: number; backingStorageSize?: number };
    return (heap.usedSize + (heap.backingStorageSize ?? 0)) / 2 ** 20;
  } finally {
    socket.close();
  }
}
