import { followRun } from "../src/cli/commands/shared/follow-run.ts";
import { print } from "../src/cli/terminal/output.ts";
import type { Client } from "../src/client/index.ts";

const DAG = "demo";
const GUARDED_TASK = "upload";

const SCENES = [
  'First run. "report" is not ready, so it is rescheduled without spending a retry. Then "upload" fails.',
  'Second run. Another failure opens the circuit of "upload".',
  'Third run. The circuit is open, so "upload" is not called, and the run is degraded.',
];

/** Runs the example DAG three times, unless the user has removed, replaced or paused it. */
export async function showDemo(client: Client): Promise<void> {
  const { items } = await client.listDags({ search: DAG, tag: "example", paused: false });
  if (!items.some(({ dagId, removed }) => dagId === DAG && !removed)) return;

  // The last `npm start` left it open.
  await client.resetCircuit(DAG, GUARDED_TASK);
  for (const scene of SCENES) {
    print(scene);
    await followRun(client, await client.trigger(DAG));
    print();
  }
  print(`The server is still running. Open the dashboard, or try this in a second terminal:
  npx bide circuits
  npx bide circuits reset ${DAG} ${GUARDED_TASK}
  npx bide trigger ${DAG} --params '{"partnerDown":false}' --wait`);
}
