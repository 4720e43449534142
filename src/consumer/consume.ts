import type { QueueMessage, Ticket, VisitMessage } from "../contract/protocol.ts";
import type { Definitions } from "../define/definition.ts";
import { SYSTEM_DAG } from "../engine/kernel/names.ts";
import type { Runtime } from "../engine/kernel/runtime.ts";
import { Consumer, type Assignment } from "./consumer.ts";
import { Invocation } from "./invocation.ts";

async function visit(invocation: Invocation, { dagIds, tickMs, baseUrl }: VisitMessage): Promise<void> {
  const { runtime } = invocation;
  const visitOne = (dagId: string): Promise<unknown> =>
    runtime
      .callDag(dagId, "visit", { tickMs, baseUrl })
      .catch((error: unknown) => invocation.logFailure("visit_failed", error, { dagId }));
  await Promise.all(dagIds.map(visitOne));
}

const answerPing = (invocation: Invocation, id: string): Promise<unknown> =>
  invocation.runtime
    .callDag(SYSTEM_DAG, "pong", { id })
    .catch((error: unknown) => invocation.logFailure("ping_failed", error, {}));

/** Never rejects, and no message needs a retry: whatever is not done, its DagObject asks for again. */
export async function consumeMessages(
  messages: QueueMessage[],
  runtime: Runtime,
  definitions: Definitions,
): Promise<void> {
  const invocation = new Invocation(runtime, definitions, "queue");
  const consume = (assignment: Omit<Assignment, "consumerId">): Promise<boolean> =>
    new Consumer(invocation, { ...assignment, consumerId: runtime.randomId() }).run();
  const tickets: Ticket[] = [];
  const others: Promise<unknown>[] = [];
  for (const message of messages) {
    if (message?.type === "ticket") tickets.push(message);
    else if (message?.type === "visit") others.push(visit(invocation, message));
    else if (message?.type === "ping") others.push(answerPing(invocation, message.id));
    else runtime.log("warn", "unknown_message", {});
  }

  // The tickets of one lane would only share the invocation's slots, so one consumer stands for them all.
  const wantSolitude: Pick<Ticket, "dagId" | "lane">[] = [];
  const consumeAll = async (same: Ticket[]): Promise<void> => {
    const [{ dagId, lane }] = same as [Ticket];
    const ticketSentAtMs = Math.max(...same.map(({ sentAtMs }) => sentAtMs));
    if (await consume({ dagId, lane, ticketSentAtMs, tickets: same.length })) wantSolitude.push({ dagId, lane });
  };
  await Promise.all([
    ...others,
    ...Map.groupBy(tickets, ({ dagId, lane }) => `${dagId}/${lane}`)
      .values()
      .map(consumeAll),
  ]);
  // A task that must run alone would otherwise never meet a batch of one.
  for (const assignment of wantSolitude) if (invocation.tasksLeft > 0) await consume(assignment);
  await invocation.end();
}

export async function consumeAsRunner(
  dagId: string,
  runnerId: string,
  lane: string,
  runtime: Runtime,
  definitions: Definitions,
): Promise<void> {
  const invocation = new Invocation(runtime, definitions, "runner");
  await new Consumer(invocation, { dagId, lane, runnerId, consumerId: runtime.randomId() }).run();
  await invocation.end();
}
