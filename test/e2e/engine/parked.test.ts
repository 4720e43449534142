import { expect, onTestFinished, test } from "vitest";
import { Deployment } from "./deployment.ts";
import type { Settings } from "./workers/parked.ts";

const DAGS = ["guarded", "pooled"];
/** Its slice of the sweep has neither DAG. */
const QUIET_MINUTE = Date.UTC(2027, 0, 1, 0, 9);

test("the minute trigger frees tasks that are parked on a circuit or a pool which a deploy has changed", async () => {
  const bide = new Deployment("parked");
  onTestFinished(() => bide.remove());
  const deploy = (settings: Settings) => bide.start(settings);
  await deploy({ hasCircuit: true, slots: 1 });
  await bide.client.openCircuit("guarded", "call");
  await bide.client.resizePool("few", 0);
  for (const dagId of DAGS) await bide.client.trigger(dagId, { runId: "r" });
  await expect.poll(() => bide.sql("select 1 from dags where status like '%guardsSignature%'")).toHaveLength(2);
  await bide.kill();

  await deploy({ hasCircuit: false, slots: 2 });
  await bide.worker.fireCron(QUIET_MINUTE);
  // No request may wake the objects, and this ends before their own first look, 30 s after they parked.
  await expect.poll(() => bide.calls.map(({ dagId }) => dagId).toSorted(), { timeout: 20_000 }).toEqual(DAGS);
});
