// Getting a consumer to come: a ticket on the queue, and a runner when the ticket is overdue.
import { SYSTEM_DAG } from "../../kernel/names.ts";
import { NEVER } from "../../kernel/storage/store.ts";
import type { Dag } from "../dag.ts";
import type { Dispatcher } from "../work/dispatcher.ts";
import { RUNNER_START_MS } from "../work/runners.ts";
import { claim } from "./claim.ts";

export function workDueAt(dag: Dag, lane: string): number {
  if (dag.lanes.hasWork(lane)) return dag.now;
  return Math.min(dag.jobs.dueAt(lane), lane === "" ? dag.notices.dueAt : NEVER);
}

export function serveStandbys(dag: Dag): void {
  for (const [lane, dispatcher] of dag.dispatchers) {
    const request = dispatcher.takeStandby(workDueAt(dag, lane) <= dag.now);
    if (request) dag.commit.effects.handoffs.push({ consumerId: request.consumerId, reply: claim(dag, request, []) });
  }
}

function dispatchLane(dag: Dag, lane: string, dispatcher: Dispatcher): number {
  const { now, id: dagId } = dag;
  const { effects } = dag.commit;
  const dueAt = workDueAt(dag, lane);
  if (dueAt > now) return dueAt;
  const expectedAt = dispatcher.expectedAt();
  if (expectedAt !== undefined) return expectedAt;

  const wanted = dispatcher.wantedFor(dag.lanes.get(lane).count);
  for (let left = dispatcher.addTickets(wanted); left > 0; left--) {
    effects.tickets.push({ type: "ticket", dagId, lane, sentAtMs: now });
  }
  const { resendAt, overdueAt } = dispatcher;
  // A routed task never runs anywhere else, and a ping is there to test the queue.
  if (lane !== "" || dagId === SYSTEM_DAG || dag.settings.maxRunners === 0) return resendAt;
  if (now < overdueAt) return Math.min(resendAt, overdueAt);
  effects.runners.push(...dag.runners.start(wanted, dag.randomId));
  return Math.min(resendAt, now + RUNNER_START_MS);
}

/** Calls for as many consumers as the work needs, and returns when to look again. */
export function dispatch(dag: Dag): number {
  let at = NEVER;
  for (const [lane, dispatcher] of dag.dispatchers) at = Math.min(at, dispatchLane(dag, lane, dispatcher));
  return at;
}
