// What is kept of a run, or of a page of items, while it is out of memory.
import { NEVER, type Store } from "../../kernel/storage/store.ts";
import { clip } from "../../kernel/values/text.ts";
import type { Instance, InstancePage, Run } from "../model/run.ts";
import { addToTally, countIn } from "../model/tally.ts";
import { waits } from "../waits/table.ts";
import { keys, pageInKey, place, prefixes } from "../storage/keys.ts";

/** A running run is listed even with no timer, so that `overlap` finds it. */
export function asleepEntry(run: Run): string | undefined {
  const dueAt = run.nextTimer();
  return run.header.state === "running" || dueAt !== NEVER ? keys.asleep(dueAt, run.header.seq) : undefined;
}

export function awayEntries(page: InstancePage): string[] {
  const { seq } = page.run.header;
  const dueAt = page.nextTimer();
  const hasQueued = page.instances.some(({ status }) => status.phase === "queued");
  return [
    ...(dueAt === NEVER ? [] : [keys.asleepItems(dueAt, seq, page.number)]),
    ...(hasQueued ? [prefixes.ready + place(seq, page.number)] : []),
  ];
}

/** Adds a page to its task's tally of the items that are away, or takes it out. Returns how many of them are queued. */
export function countAway({ items }: Instance, page: InstancePage, sign: 1 | -1): number {
  if (!items) return 0;
  const present = page.instances.filter((item) => item.isPresent);
  for (const item of present) {
    const { status, wait } = item;
    addToTally(items.away, status, sign);
    if (sign < 0 || !wait || wait.since > (items.longestAway?.since ?? NEVER)) continue;
    items.longestAway = { since: wait.since, reason: clip(waits[wait.kind].explain(item, wait)) };
  }
  if (countIn(items.away, ["waiting", "up_for_retry", "up_for_reschedule"]) === 0) items.longestAway = undefined;
  return present.filter(({ status }) => status.phase === "queued").length;
}

/** The first of a mapped task's pages that are away and have queued items. */
export function firstReadyPage(store: Store, { run, firstPage }: Instance): InstancePage {
  const prefix = `${prefixes.ready}${place(run.header.seq)}/`;
  const [entry] = store.list({ prefix, startAfter: prefixes.ready + place(run.header.seq, firstPage - 1), limit: 1 });
  const page = entry && run.page(pageInKey(entry[0]));
  if (!page) throw new Error(`The run "${run.header.runId}" counts queued items that no stored page has.`);
  return page;
}
