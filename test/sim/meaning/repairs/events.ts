// An event counts only for the work that it was sent about.
import { Refusal } from "../../../../src/engine/kernel/refusal.ts";
import type { InstanceRef, InstanceView } from "../../../../src/contract/views/instance.ts";
import { canonical, isSame } from "../json.ts";
import { covers, refOf, whole, type Holding, type Ledger } from "./ledger.ts";
import type { Execution } from "./task-code.ts";
import type { RepairsWorld } from "./world.ts";

export const keyOf = (url: string): string => new URL(url).searchParams.get("key")!;

export function noteEvent(ledger: Ledger, taskId: string, value: unknown, url: string | undefined): void {
  ledger.events.push({ taskId, value, url, early: ledger.shown(whole(taskId))?.state === "pending" });
}

/** `refusal` is left out if the URL was accepted. */
export function judgeUrl(world: RepairsWorld, ledger: Ledger, url: string, refusal?: unknown): void {
  const kind: string | undefined = refusal instanceof Refusal ? refusal.kind : undefined;
  if (ledger.deadUrls.has(url)) {
    if (kind === undefined) world.violate("events", `${url} was accepted after its maker was cleared.`);
    if (kind === "gone") world.judge("urlGone");
    return;
  }
  const maker = [...ledger.holdings.values()].find(({ execution }) => execution?.urls.includes(url));
  const waitId = new URL(url).pathname.split("/").at(-1)!;
  // A URL is good for one event.
  const isSpent = ledger.events.some(({ taskId, taken }) => taskId === waitId && taken);
  if (maker && !isSpent && ledger.shown(whole(waitId)) && (kind === "gone" || kind === "forbidden")) {
    world.violate("events", `${url} was refused as ${kind}, and the result of its maker stands.`);
  }
}

/** The work of `undone` is to be done again, or has been replaced. Call it before the ledger is reset. */
export function withdrawEvents(world: RepairsWorld, ledger: Ledger, undone: InstanceRef[], repair: string): void {
  for (const execution of ledger.executions) {
    if (covers(undone, refOf(execution))) for (const url of execution.urls) ledger.deadUrls.add(url);
  }
  for (const event of ledger.events.filter(({ withdrawnBy }) => !withdrawnBy)) {
    const ancestors = ledger.ancestorsOf(event.taskId);
    const isUsed = ledger.held(whole(event.taskId))?.event === event;
    const isOutdated = undone.some(({ taskId }) => ancestors.has(taskId)) || ledger.deadUrls.has(event.url ?? "");
    if (!isOutdated && !(isUsed && covers(undone, whole(event.taskId)))) continue;
    event.withdrawnBy = repair;
    if (isOutdated) world.judge(isUsed ? "approvalWithdrawn" : "earlyEventDropped");
  }
}

export function explainEvent(world: RepairsWorld, ledger: Ledger, view: InstanceView): Partial<Holding> | string {
  const event = ledger.events.findLast(({ taskId, value }) => taskId === view.taskId && isSame(value, view.output));
  if (!event) return `has the event ${canonical(view.output)}, which was never accepted for it`;
  if (event.withdrawnBy) {
    world.violate("events", `${view.taskId} took ${canonical(event.value)}, sent before ${event.withdrawnBy}.`);
  }
  event.taken = true;
  world.judge(event.url ? "eventByUrl" : "eventByApi");
  if (event.early) world.judge("earlyEventKept");
  return { event };
}

/** Nothing new is done on the strength of an approval of older work. */
export function judgeApprovals(world: RepairsWorld, ledger: Ledger, { id, task }: Execution): void {
  for (const event of task.after.flatMap((taskId) => ledger.held(whole(taskId))?.event ?? [])) {
    world.judge("approvalUsed");
    if (!event.withdrawnBy) continue;
    world.violate("events", `${id} ran on ${canonical(event.value)}, sent before ${event.withdrawnBy}.`);
  }
}
