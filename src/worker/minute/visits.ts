import type { DagCommands, InputOf } from "../../contract/commands.ts";
import type { VisitMessage } from "../../contract/protocol.ts";
import type { Runtime } from "../../engine/kernel/runtime.ts";

/** The minute trigger visits three lists, so it makes at most three times this many calls itself. */
const DIRECT_VISITS = 100;

// With the longest ids, one send stays under the queue's 256 KB.
const DAGS_PER_MESSAGE = 25;
const MESSAGES_PER_SEND = 80;

/** Visits the first DAGs itself and leaves the rest to queue consumers. Tries all before it rejects for any. */
export async function visitDags(
  runtime: Runtime,
  dagIds: string[],
  input: InputOf<DagCommands["visit"]>,
): Promise<void> {
  const messages = groups(dagIds.slice(DIRECT_VISITS), DAGS_PER_MESSAGE).map((group): VisitMessage => ({
    type: "visit",
    dagIds: group,
    ...input,
  }));
  const results = await Promise.allSettled([
    ...groups(messages, MESSAGES_PER_SEND).map((batch) => runtime.send("", batch)),
    ...dagIds.slice(0, DIRECT_VISITS).map((dagId) => runtime.callDag(dagId, "visit", input)),
  ]);
  const failures = results.filter((result) => result.status === "rejected");
  if (failures[0]) {
    throw new Error(
      `${failures.length} of ${results.length} calls failed, the first with ${String(failures[0].reason)}`,
    );
  }
}

function groups<Item>(items: Item[], size: number): Item[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, at) => items.slice(at * size, (at + 1) * size));
}
