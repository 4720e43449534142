import { MAIN_WORKER } from "../../test/support/server.ts";
import type { Server } from "./server.ts";

/** The MB that the Worker's isolate keeps alive. The server needs `inspectorPort`. */
export async function liveHeapMb({ miniflare }: Server): Promise<number> {
  const socket = new WebSocket(new URL(`/core:user:${MAIN_WORKER}`, await miniflare.getInspectorURL()).href);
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

  await new Promise((resolve, reject) => {
    socket.addEventListener("open", resolve);
    socket.addEventListener("error", () => reject(new Error(`workerd's inspector refused ${socket.url}.`)));
  });
  try {
    // A snapshot begins with a full collection.
    await send("HeapProfiler.takeHeapSnapshot");
    const heap = (await send("Runtime.getHeapUsage")) as { usedSize: number; backingStorageSize?: number };
    return (heap.usedSize + (heap.backingStorageSize ?? 0)) / 2 ** 20;
  } finally {
    socket.close();
  }
}
