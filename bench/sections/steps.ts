import { setTimeout as sleep } from "node:timers/promises";
import { limits } from "../../src/contract/limits.ts";
import { subtract } from "../meter/usage.ts";
import { liveHeapMb } from "../support/heap.ts";
import { readMeter, settled } from "../support/metering.ts";
import { formatNumber } from "../support/report.ts";
import type { Section, SectionContext } from "../support/section.ts";
import { assertSuccess, type Server, startRuns, WAIT, withServer } from "../support/server.ts";
import { poll, range, timed } from "../support/timing.ts";

const SUSPENSIONS = 100;
const WATCH_MS = 15_000;
const HEAP = { atMost: 64 };

/** Each event is sent once the task waits for it, so every one of them suspends the task. */
async function driveLongTask({ client }: Server, steps: number): Promise<string> {
  const { runId } = await client.trigger("long", { params: { steps, suspensions: SUSPENSIONS } });
  for (const number of range(SUSPENSIONS)) {
    const waits = async (): Promise<boolean> =>
      (await client.getTaskInstance("long", runId, "pages")).waitingOn?.step === `go ${number}`;
    await poll(`suspension ${number}`, 20, waits);
    await client.sendEvent("long", runId, "pages", null);
  }
  return runId;
}

async function measureLongTask(steps: number): Promise<{ ms: number; heapMb: number }> {
  const [reached, released] = [Promise.withResolvers<void>(), Promise.withResolvers<Response>()];
  const outbound = (): Promise<Response> => (reached.resolve(), released.promise);
  return withServer("steps", { inspectorPort: 0, outbound }, async (server) => {
    let runId = "";
    const ms = await timed(async () => {
      runId = await driveLongTask(server, steps);
      await reached.promise;
    });
    const heapMb = await liveHeapMb(server);
    released.resolve(new Response());
    assertSuccess(await server.client.getRun("long", runId, WAIT));
    return { ms, heapMb };
  });
}

async function long({ report, quick }: SectionContext): Promise<void> {
  const steps = quick ? 2_000 : limits.stepsPerTask;
  const [small, large] = [await measureLongTask(steps / 10), await measureLongTask(steps)];
  const title = `A task of ${formatNumber(steps)} steps, suspended ${SUSPENSIONS} times`;
  report.figure(title, large.ms / 1000, "s");
  report.figure("Against a tenth of the steps", large.ms / small.ms, "×", { atMost: 12 });
  report.figure("Live heap in its last step, with its object's", large.heapMb, "MB", HEAP);
}

function waiting({ report, quick }: SectionContext): Promise<void> {
  const items = quick ? 100 : limits.mappedItems;
  return withServer("steps", { inspectorPort: 0, settings: { metered: true } }, async (server) => {
    const runIds = await startRuns(server, "waiting", 10, { items });
    for (const runId of runIds) {
      const allWait = async (): Promise<boolean> =>
        (await server.client.getTaskInstance("waiting", runId, "wait")).itemCounts?.waiting === items;
      await poll("every item to wait", 500, allWait, 600_000);
    }
    // Past the alarms that were set for leases.
    const before = await settled(server, 4 * WATCH_MS);
    await sleep(WATCH_MS);
    const used = subtract((await readMeter(server)).usage, before.usage);

    const title = `Requests in ${WATCH_MS / 1000} s, while ${formatNumber(runIds.length * items)} tasks wait in a step`;
    report.figure(title, used.objectRequests + used.workerRequests, "", { exactly: 0 });
    report.figure("Rows written in that time", used.objectRowsWritten + used.d1RowsWritten, "", { exactly: 0 });
    report.figure("Live heap while they wait", await liveHeapMb(server), "MB", HEAP);
  });
}

const cases = { long, waiting };

export const steps: Section = {
  name: "steps",
  about: "a task with the most steps, and many tasks that wait in one",
  cases: Object.keys(cases),
  async run(context) {
    for (const [name, measure] of Object.entries(cases)) if (context.cases.includes(name)) await measure(context);
  },
};
