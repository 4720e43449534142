import type { QueueMessage, Ticket, VisitMessage } from "../contract/protocol.ts";
import type { Runtime } from "../engine/kernel/runtime.ts";
import type { Definitions } from "../define/definition.ts";
import { Consumer } from "./consumer.ts";
import { Invocation } from "./invocation.ts";

async function visit(invocation: Invocation, { dagIds, tickMs, baseUrl }: VisitMessage): Promise<void> {
  const { runtime } = invocation;
  const visitOne = (dagId: string): Promise<unknown> =>
    runtime
      .callDag(dagId, "visit", { tickMs, baseUrl })
      .catch((error: unknown) => invocation.logFailure("visit_failed", error, { dagId }));
  await Promise.all(dagIds.map(visitOne));
}

/** Never rejects, and no message needs a retry: whatever is not done, its DagObject asks for again. */
export async function consumeMessages(
  messages: QueueMessage[],
  runtime: Runtime,
  definitions: Definitions,
): Promise<void> {
  const invocation = new Invocation(runtime, definitions, "queue");
  const consume = ({ dagId, lane }: Ticket, ticketSentAtMs?: number): Promise<boolean> =>
    new Consumer(invocation, { dagId, lane, consumerId: runtime.randomId(), ticketSentAtMs }).run();

  const wantSolitude: Ticket[] = [];
  await Promise.all(
    messages.map(async (message) => {
      if (message?.type === "visit") await visit(invocation, message);
      else if (message?.type !== "ticket") runtime.log("warn", "unknown_message", {});
      else if (await consume(message, message.sentAtMs)) wantSolitude.push(message);
    }),
  );
  // A task that must run alone would otherwise never meet a batch of one.
  for (const ticket of wantSolitude) if (invocation.tasksLeft > 0) await consume(ticket);
  await invocation.end();
}

export async function consumeAsRunner(
  dagId: string,
  consumerId: string,
  runtime: Runtime,
  definitions: Definitions,
): Promise<void> {
  const invocation = new Invocation(runtime, definitions, "runner");
  await new Consumer(invocation, { dagId, lane: "", consumerId }).run();
  await invocation.end();
}
