// An open circuit lets only its probe through, and it opens only for real failures.
import type { CircuitEventRecord } from "../../../src/contract/history.ts";
import type { Execution } from "../witness.ts";
import type { World } from "../world.ts";
import { mostAtOnce } from "./overlap.ts";

const opens = ({ event }: CircuitEventRecord) => event !== "closed" && event !== "reset";

function checkOpenSpell(world: World, event: CircuitEventRecord, untilMs: number, executions: Execution[]): void {
  const passOf = (execution: Execution) => execution.passes.findLast(({ name }) => name === event.name)!;
  const probes = executions.filter((each) => passOf(each).fromMs > event.atMs && passOf(each).toMs < untilMs);
  const violate = (text: string) => world.violate("circuit", `${event.name}, ${event.event} at ${event.atMs}, ${text}`);
  for (const probe of probes) {
    const byHand = event.event === "opened_by_hand";
    const { resetDelay = Infinity } = probe.task.circuit!;
    const dueMs = byHand ? Number(event.reason.match(/until (\d+)/)?.[1] ?? Infinity) : event.atMs + resetDelay * 1000;
    if (passOf(probe).toMs < dueMs) violate(`let ${probe.id} through before a probe was due.`);
  }
  const together = mostAtOnce(probes);
  if (together.length > 1) violate(`let ${together.map(({ id }) => id).join(" and ")} probe at once.`);
}

export function checkCircuits(world: World): void {
  const guarded = world.witness.executions.filter((execution) => execution.circuit !== undefined);
  const allEvents = world.platform.history.read("circuitEvent").toSorted((a, b) => a.seq - b.seq);
  for (const [name, executions] of Map.groupBy(guarded, (execution) => execution.circuit!)) {
    const unasked = executions.find(({ passes }) => !passes.some((pass) => pass.name === name));
    if (unasked) return world.violate("circuit", `${unasked.id} ran without the leave of ${name}.`);
    const events = allEvents.filter((event) => event.name === name);
    for (const [index, event] of events.entries()) {
      if (opens(event)) checkOpenSpell(world, event, events[index + 1]?.atMs ?? Infinity, executions);
      if (event.event !== "opened") continue;
      const failures = executions.filter(
        (each) => (each.result === "threw" || each.timedOut) && each.endMs <= event.atMs,
      );
      const openings = events.slice(0, index + 1).filter((each) => each.event === "opened").length;
      if (failures.length < openings * executions[0]!.task.circuit!.maxFailures) {
        world.violate("circuit", `${name} opened ${openings} times on ${failures.length} failures.`);
      }
    }
  }
}
