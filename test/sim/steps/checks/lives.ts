// A stored step runs again only where that is promised, and a task starts over only for a cause.
import { covers } from "../../meaning/repairs/ledger.ts";
import { ancestorsOf } from "../plan.ts";
import { SpoiledError } from "../task-code.ts";
import type { Pass, Repair } from "../witness.ts";
import type { StepsWorld } from "../world.ts";
import { readUpdates } from "./state.ts";

const thrownBy = ({ ended }: Pass): Error | undefined =>
  typeof ended === "object" ? (ended.thrown as Error) : undefined;

/** `passes` are those of one life, in the order of their leases. */
function checkRepeats(world: StepsWorld, passes: Pass[]): void {
  const later = world.witness.executions.filter(({ pass }) => pass.life === passes[0]!.life);
  for (const [at, pass] of passes.entries()) {
    for (const stored of pass.got) {
      for (const again of later.filter((each) => each.name === stored.name && each.pass.token > pass.token)) {
        const between = passes.slice(at).filter(({ token }) => token < again.pass.token);
        if (between.some((each) => stored.follows.includes(thrownBy(each)?.message ?? "")))
          world.judge("stepForgotten");
        else world.violate("steps", `${again.id} ran ${again.name} again, after ${pass.id} had got ${stored.id}.`);
      }
    }
    const next = passes[at + 1];
    if (next && next.key !== pass.key) world.violate("keys", `${next.id} has the steps of ${pass.id} under a new key.`);
    if (next && world.witness.succeeded.has(pass))
      world.violate("steps", `${next.id} resumed the steps of ${pass.id}, which had succeeded.`);
  }
}

const repairsBetween = (world: StepsWorld, last: Pass, next: Pass): Repair[] =>
  world.witness.repairsOf(last).filter(({ from, to }) => to > last.leased.from && from < next.leased.to);

function startsOver(world: StepsWorld, repair: Repair, life: Pass[]): boolean {
  const { dagId, task } = life[0]!;
  const ancestors = ancestorsOf(
    world.plan.dags.find(({ id }) => id === dagId)!,
    task,
  );
  const isPaired = task.role === "setup" || task.role === "teardown";
  if (repair.by === "caller") {
    const earlier = world.witness.repairsOf(life[0]!).filter((each) => each.by === "caller" && each.from < repair.from);
    // A call that is repeated, or that a later one has overtaken, changes nothing.
    if (earlier.some(({ callId, to, isAnswered }) => isAnswered && callId! >= repair.callId! && to < repair.from))
      return false;
    return earlier.some(({ round }) => round !== repair.round) || ancestors.size > 0 || isPaired;
  }
  const { changed, fresh, marked } = repair;
  if (!changed || changed.some(({ taskId }) => ancestors.has(taskId))) return true;
  if (!covers(changed, life[0]!)) return false;
  return fresh || isPaired || (marked && marked.state !== "failed") || life.some(({ ended }) => ended === "returned");
}

function findCause(world: StepsWorld, life: Pass[], next: Pass, updates: string[]) {
  const last = life.at(-1)!;
  if (thrownBy(last) instanceof SpoiledError) return "startedOverFresh";
  if (repairsBetween(world, last, next).some((repair) => startsOver(world, repair, life))) return "startedOverByRepair";
  const others = updates.slice(last.updatedFrom ?? Infinity).filter((update) => !update.startsWith(`${last.life.id} `));
  return others.length > 0 ? "startedOverByConflict" : undefined;
}

export async function checkLives(world: StepsWorld): Promise<void> {
  const inOrder = world.witness.passes.toSorted((a, b) => a.token - b.token);
  for (const passes of Map.groupBy(inOrder, (pass) => `${pass.life.id.split("#")[0]} ${pass.runSeq}`).values()) {
    const lives = [...Map.groupBy(passes, ({ life }) => life).values()];
    for (const [at, life] of lives.entries()) {
      checkRepeats(world, life);
      const [first, next] = [life[0]!, lives[at + 1]?.[0]];
      if (repairsBetween(world, first, life.at(-1)!).some(({ changed }) => covers(changed ?? [], first)))
        world.judge("resumedByClear");
      if (!next || !(first.life.hasCalled || life.some(({ got }) => got.length > 0))) continue;
      const cause = findCause(world, life, next, await readUpdates(world, first.dagId));
      if (cause) world.judge(cause);
      else world.violate("steps", `${next.id} started over without a cause, after ${life.at(-1)!.id}.`);
    }
  }
}
