import { dag } from "bide";
import { createTestKit } from "bide/testing";
import { expect, test } from "vitest";

const START = Date.parse("2027-01-01T00:00:00Z");
const HOUR = 3_600_000;

/** An hourly task with three retries, whose service is down for the first `hours` ticks. */
async function rideOutage(hours: number, circuitBreaker: { maxFailures: number; resetDelay: "6h" } | null) {
  const sync = dag("sync", { schedule: "0 * * * *" });
  const service = { deadCalls: 0, served: [] as number[] };
  const kit = createTestKit({ dags: [addTask()], now: new Date(START - 1000) });
  function addTask() {
    sync.task("pull", {
      retries: 3,
      circuitBreaker,
      run: ({ logicalDate }) => {
        if (kit.now.getTime() >= START + hours * HOUR) return service.served.push(logicalDate.getTime());
        service.deadCalls++;
        throw new Error("Service unavailable");
      },
    });
    return sync;
  }
  await kit.advanceTo(new Date(START + (hours + 7.5) * HOUR));
  return { kit, service };
}

test("without a breaker, a 48-hour outage takes 192 calls", async () => {
  const { kit, service } = await rideOutage(48, null);
  expect(service.deadCalls).toBe(192);
  expect((await kit.runs("sync")).filter(({ state }) => state === "failed")).toHaveLength(48);
});

test("with a breaker it takes at most 20, and replay runs each skipped hour exactly once", async () => {
  const { kit, service } = await rideOutage(48, { maxFailures: 2, resetDelay: "6h" });
  expect(service.deadCalls).toBeLessThanOrEqual(20);
  const circuit = kit.circuit("sync", "pull");
  expect(await circuit.get()).toMatchObject({ state: "closed" });

  const skipped = (await kit.runs("sync")).filter(({ state }) => state === "degraded");
  expect({ calls: service.deadCalls, skipped: skipped.length }).toEqual({ calls: 15, skipped: 48 });
  service.served.length = 0;
  expect(await circuit.replay()).toMatchObject({ instances: skipped.length, more: false });
  await kit.advance("10m");
  expect(await circuit.replay()).toMatchObject({ instances: 0 });
  await kit.advance("10m");

  expect(service.served.toSorted((a, b) => a - b)).toEqual(skipped.map(({ logicalDate }) => Date.parse(logicalDate)));
  expect((await kit.runs("sync")).filter(({ state }) => state === "degraded")).toEqual([]);
});
