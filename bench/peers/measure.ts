// `node measure.ts ENGINE` serves one engine, and takes a sample of each case that its parent sends.
// A process an engine gives each the same client, and lets Restate run in its own network namespace.
import { on } from "node:events";
import { withScratch } from "../support/scratch.ts";
import { startBide } from "./bide.ts";
import type { Case } from "./cases.ts";
import { startDbos } from "./dbos.ts";
import { Driver } from "./driver.ts";
import type { PeerName, StartPeer } from "./peer.ts";
import { startRestate } from "./restate.ts";
import { startWorkflows } from "./workflows.ts";

const starters: Record<PeerName, StartPeer> = {
  bide: startBide,
  workflows: startWorkflows,
  restate: startRestate,
  dbos: startDbos,
};
const requests = on(process, "message", { close: ["disconnect"] });

/** The parent hangs up when another engine fails. Sending then would crash this process, and leave its servers behind. */
function reply(answer: unknown): void {
  if (process.connected) process.send?.({ answer });
}

try {
  await withScratch(async (folder) => {
    const cleanup: (() => Promise<void>)[] = [];
    try {
      const peer = await starters[process.argv[2] as PeerName](folder, cleanup);
      const driver = new Driver(peer);
      await driver.warmUp();
      reply(peer.title);
      for await (const [what] of requests) reply(await driver.sample(what as Case));
    } finally {
      for (const stop of cleanup.reverse()) await stop();
    }
  });
} finally {
  if (process.connected) process.disconnect?.();
}
