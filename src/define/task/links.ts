// From a task's `after`, `each` and `teardownOf` to its place in the graph.
import type { TaskShape } from "../../contract/spec.ts";
import { followersAmong } from "../../engine/dag/model/teardowns.ts";
import { digest } from "../../engine/kernel/values/digest.ts";
import type { Task } from "../handles.ts";
import type { GivenOptions } from "./options.ts";
import type { Upstream } from "./types.ts";

type Links = Omit<TaskShape, "id" | "kind">;

/** Those that follow the set-up and come before one of `ends`. */
function tasksBetween(tasks: TaskShape[], setup: number, ends: number[]): Set<number> {
  const before = new Set(ends);
  for (const position of before)
    if (position > setup) for (const each of tasks[position]?.upstream ?? []) before.add(each);
  return followersAmong(tasks, setup, before);
}

export function linksOf(
  tasks: TaskShape[],
  { after = [], each: list, teardownOf, triggerRule }: GivenOptions,
  positionOf: (task: Task) => number,
  refuse: (problem: string) => Error,
): Links {
  const named = list ? [...after, list] : after;
  const find = (upstream: Upstream): number => positionOf(upstream.settles ?? upstream);
  const settled = [...new Set(named.flatMap(({ settles }) => settles?.id ?? []))];
  const mixed = named.find(({ id, settles }) => !settles && settled.includes(id));
  if (mixed) throw refuse(`it takes "${mixed.id}" both settled and as it is. Keep one of the two.`);
  const each = list && find(list);
  if (list?.settles && tasks[each ?? -1]?.each === undefined)
    throw refuse(`each needs a list, and settled("${list.id}") is one only for a mapped task.`);
  if (teardownOf && triggerRule)
    throw refuse("a teardown runs once its upstream tasks have ended. Remove triggerRule.");

  const setup = teardownOf && find(teardownOf);
  const inputs = [...new Set([...(setup === undefined ? [] : [setup]), ...after.map(find)])];
  const direct = each === undefined ? inputs : [...inputs, each];
  // A task can be ruled out while one before it still uses what was set up, so a teardown waits for them all.
  const between = setup === undefined ? [] : tasksBetween(tasks, setup, direct);
  return {
    upstream: [...new Set([...direct, ...between])],
    inputs,
    triggerRule: teardownOf ? "all_done" : (triggerRule ?? "all_success"),
    each,
    settled: settled.length > 0 ? settled : undefined,
    teardownOf: teardownOf?.id,
  };
}

export function wiringOf(tasks: TaskShape[], { inputs, each, triggerRule, settled, teardownOf }: Links): string {
  const names = [inputs, [each]].map((positions) => positions.map((at) => tasks[at ?? -1]?.id));
  return digest(JSON.stringify([...names, triggerRule, settled, teardownOf])).slice(0, 8);
}
