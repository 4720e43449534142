// `node measure.ts ENGINE REPEATS WORKLOAD...` measures one engine and sends the result to its parent.
// A process an engine gives each the same cold client, and lets Restate run in its own network namespace.
import { withScratch } from "../support/scratch.ts";
import { startBide } from "./bide.ts";
import { startDbos } from "./dbos.ts";
import { drive } from "./driver.ts";
import type { PeerName, StartPeer } from "./peer.ts";
import { startRestate } from "./restate.ts";
import type { Shape } from "./shapes.ts";
import { startWorkflows } from "./workflows.ts";

const starters: Record<PeerName, StartPeer> = {
  bide: startBide,
  workflows: startWorkflows,
  restate: startRestate,
  dbos: startDbos,
};
const [name, repeats, ...workloads] = process.argv.slice(2);

const result = await withScratch(async (folder) => {
  const cleanup: (() => Promise<void>)[] = [];
  try {
    return await drive(await starters[name as PeerName](folder, cleanup), workloads as Shape[], Number(repeats));
  } finally {
    for (const stop of cleanup.reverse()) await stop();
  }
});
process.send?.(result, () => process.disconnect?.());
