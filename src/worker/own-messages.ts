// Wrangler binds any queue that has the name it is given, so a message may come from another deployment. Its ticket
// would be spent on the wrong objects, and its visit would move the address of their event URLs.
import type { Runtime } from "../engine/kernel/runtime.ts";
import { writeMark } from "../history/marks.ts";
import { deploymentId, ownDatabase } from "../history/owner.ts";

const MEND =
  "Another deployment sends to this queue. Give each its own in wrangler.toml. In a task Worker, script_name must name the scheduler that sends to it.";

/** The bodies that are this deployment's, or that name none. Dropping the others loses nothing: their objects ask again. */
export async function ownMessages(batch: MessageBatch, runtime: Runtime): Promise<unknown[]> {
  const id = deploymentId(runtime.env);
  const senderOf = (body: unknown): string => (body as { from?: string } | null)?.from ?? id;
  const bodies = batch.messages.map(({ body }) => body);
  const from = bodies.map(senderOf).find((sender) => sender !== id);
  if (from === undefined) return bodies;
  runtime.log("error", "foreign_message", { queue: batch.queue, from, deployment: id, mend: MEND });
  // For `bide doctor`. A task Worker has no database, and the log must do.
  await ownDatabase(runtime)
    .then((db) => writeMark(db, "foreign_message", String(runtime.now())))
    .catch(() => {});
  return bodies.filter((body) => senderOf(body) === id);
}
