// What a clear or a mark means for the model, and what its answer must list.
import type { DagCommands, InputOf, OutputOf } from "../../../../src/contract/commands.ts";
import type { InstanceRef } from "../../../../src/contract/views/instance.ts";
import { withdrawEvents } from "./events.ts";
import { covers, label, whole, type Holding, type Ledger } from "./ledger.ts";
import type { RepairsWorld } from "./world.ts";

export type Clear = InputOf<DagCommands["clear"]>;
export type Mark = InputOf<DagCommands["mark"]>;
export type Cleared = OutputOf<DagCommands["clear"]>;
export type Marked = OutputOf<DagCommands["mark"]>;

function namedBy(ledger: Ledger, { taskIds, mapIndex = -1, onlyFailed }: Clear): InstanceRef[] {
  if (onlyFailed) return [];
  return (taskIds ?? ledger.look.graph.map(({ taskId }) => taskId)).map((taskId) => ({ taskId, mapIndex }));
}

/** The successes that must go: those named, and with `downstream` all that were computed from them. */
function doomedBy(world: RepairsWorld, ledger: Ledger, input: Clear): Holding[] {
  const holdings = [...ledger.holdings.values()];
  const named = namedBy(ledger, input);
  const doomed = new Set(holdings.filter((holding) => covers(named, holding)));
  for (const gone of input.downstream ? doomed : []) {
    // A task that was rewired may have items left from an edge that is gone.
    const follows = ({ taskId }: Holding) => taskId === gone.taskId || ledger.ancestorsOf(taskId).has(gone.taskId);
    for (const holding of holdings.filter((each) => each.from.includes(gone) && follows(each) && !doomed.has(each))) {
      doomed.add(holding);
      world.judge("downstreamCleared");
    }
  }
  return [...doomed];
}

function renewKeys(world: RepairsWorld, ledger: Ledger, input: Clear, { changed }: Cleared): void {
  const named = namedBy(ledger, input);
  const follows = (taskId: string) => named.some((ref) => ledger.ancestorsOf(taskId).has(ref.taskId));
  const asked = changed.filter(({ taskId }) => (input.downstream && follows(taskId)) || !input.taskIds);
  // A task that is pending has nothing to reset, so the answer need not list it.
  const pending = ledger.look.instances.filter(({ state, taskId }) => state === "pending" && follows(taskId));
  const unlisted = [...named, ...(input.downstream ? pending : [])].filter((ref) => !covers(changed, ref));
  world.keysOf(ledger).renew([...named, ...asked], [...changed, ...unlisted]);
}

export function applyClear(world: RepairsWorld, ledger: Ledger, input: Clear, answer: Cleared, step: number): void {
  const { changed, joins, leaves } = answer;
  const reset = [...changed, ...leaves.map(whole)];
  const doomed = doomedBy(world, ledger, input);
  if (input.fresh) renewKeys(world, ledger, input, answer);
  const undone = reset.filter((ref) => ledger.shown(ref)?.state !== "pending");
  withdrawEvents(world, ledger, undone, `the clear of ${undone.map(label).join(", ")}`);
  for (const ref of reset) ledger.reset(ref, step);
  const left = doomed.find((holding) => ledger.held(holding));
  if (left) world.violate("repairs", `${label(left)} keeps its result through ${JSON.stringify(input)}.`);
  if (joins.length > 0) world.judge("taskJoined");
  if (leaves.length > 0) world.judge("taskLeft");
}

export function applyMark(world: RepairsWorld, ledger: Ledger, input: Mark, { changed }: Marked, step: number): void {
  const { taskId, mapIndex, state, output } = input;
  const marked = { taskId, mapIndex };
  if (output === undefined && ledger.shown(marked)?.state === state && changed.length === 0) return;
  if (ledger.held(marked)) withdrawEvents(world, ledger, [marked], `the mark of ${label(marked)}`);
  // The finished items of a marked task stay as they are.
  ledger.holdings.delete(taskId);
  for (const ref of changed) if (ref.taskId !== taskId || mapIndex >= 0) ledger.reset(ref, step);
  if (state !== "success") return;
  const unreadable = output === undefined;
  if (unreadable) ledger.everUnreadable.add(taskId);
  ledger.hold({ ...marked, value: JSON.parse(output ?? "null"), unreadable, from: [], marked: true });
}
