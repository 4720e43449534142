// The test kit's model rests on assumed times. This takes four of them on a real deployment.
import type { Timings } from "../../contract/routes/system.ts";
import { SYSTEM_DAG } from "../../engine/kernel/names.ts";
import type { Service } from "../service.ts";
import { PING_WAIT_MS, pingQueue } from "./ping-queue.ts";

const SAMPLES = 5;
/** No further sample is begun after this long. */
const SAMPLING_MS = 2_000;
/** The model's defaults for the other parts of a runner's start: `alarmDelay`, and one way of two calls. */
const REST_OF_START_MS = 34;

/** The median of a few samples, taken in turn. They end at the first that gives no answer. */
async function typical(service: Service, sample: () => Promise<number | null>): Promise<number | null> {
  const endMs = service.now() + SAMPLING_MS;
  const samples: number[] = [];
  while (samples.length < SAMPLES && service.now() < endMs) {
    const tookMs = await sample();
    if (tookMs === null) break;
    samples.push(tookMs);
  }
  return samples.sort((a, b) => a - b)[Math.floor((samples.length - 1) / 2)] ?? null;
}

const less = (totalMs: number | null, partMs: number): number | null =>
  totalMs === null ? null : Math.max(0, Math.round(totalMs - partMs));

export async function timings(service: Service): Promise<Timings> {
  const timed = (call: () => Promise<unknown>) => async (): Promise<number> => {
    const startMs = service.now();
    await call();
    return service.now() - startMs;
  };
  const read = timed(() => service.callDag(SYSTEM_DAG, "pendingNotices", { name: "" }));
  const write = timed(() => service.callDag(SYSTEM_DAG, "ping", { waitMs: 0, by: "commit" }));
  // The first call may have to wake the object.
  await read();
  const callMs = (await typical(service, read)) ?? 0;
  const commitMs = less(await typical(service, write), callMs) ?? 0;
  const [pingMs, runnerStartMs] = await Promise.all([
    typical(service, async () => (await pingQueue(service)).tookMs),
    service.definitions.settings.maxRunners === 0
      ? null
      : typical(service, () => service.callDag(SYSTEM_DAG, "ping", { waitMs: PING_WAIT_MS, by: "runner" })),
  ]);
  // A ping's time includes the way of the consumer's call to the object.
  const queueDelayMs = less(pingMs, callMs / 2);
  const duration = (ms: number | null): `${number}ms` | undefined => (ms === null ? undefined : `${ms}ms`);
  return {
    queueDelayMs,
    callMs,
    commitMs,
    runnerStartMs,
    platform: {
      queueDelay: duration(queueDelayMs),
      callTime: duration(callMs),
      commitTime: duration(commitMs),
      newObjectTime: duration(less(runnerStartMs, REST_OF_START_MS)),
    },
  };
}
