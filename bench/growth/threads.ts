// Counts mixes on every core. This file is also what each thread runs.
import { once } from "node:events";
import { availableParallelism } from "node:os";
import { parentPort, Worker } from "node:worker_threads";
import { growthOfMix } from "./measure.ts";
import type { Axis, Mix } from "./mixes.ts";
import type { Work } from "./work.ts";

type Job = Parameters<typeof growthOfMix>;

/** In the order of `mixes`. */
export async function growthOfMixes(mixes: Mix[], axis: Axis, items: number): Promise<Work[]> {
  const grown: Work[] = [];
  const left = mixes.entries();
  const threads = mixes.slice(0, availableParallelism()).map(() => new Worker(import.meta.filename));
  async function feed(thread: Worker): Promise<void> {
    for (const [at, mix] of left) {
      thread.postMessage([mix, axis, items] satisfies Job, []);
      [grown[at]] = (await once(thread, "message")) as [Work];
    }
  }
  try {
    await Promise.all(threads.map(feed));
    return grown;
  } finally {
    await Promise.all(threads.map((thread) => thread.terminate()));
  }
}

parentPort?.on("message", (job: Job) => void growthOfMix(...job).then((grown) => parentPort?.postMessage(grown, [])));
