// Bugs that the simulator must catch. Each is patched into the engine's source as Node loads it.
import { registerHooks } from "node:module";
import type { Workload } from "./run.ts";
import type { Guarantee } from "./stage.ts";

interface PlantedBug {
  file: string;
  right: string;
  wrong: string;
  breaks: Guarantee[];
  /** The one that catches it, if not "delivery". */
  workload?: Workload;
}

export const plantedBugs: Record<string, PlantedBug> = {
  staleTokenAccepted: {
    file: "src/engine/dag/delivery/leased.ts",
    right: "instance?.lease?.token === token",
    wrong: "instance?.lease",
    breaks: ["one-result", "caps"],
  },
  boundOffByOne: {
    file: "src/engine/guard/reschedule.ts",
    right: "count >= maxReschedules",
    wrong: "count > maxReschedules",
    breaks: ["reschedule-bounds"],
  },
  everyoneProbes: {
    file: "src/engine/guard/circuit.ts",
    right: "isTurnFree(state, circuit) && state.line.length === 0",
    wrong: "true",
    breaks: ["circuit"],
  },
  oneSlotTooMany: {
    file: "src/engine/guard/pool.ts",
    right: "sizeOf(pool) - state.holders.of(share.key).size",
    wrong: "sizeOf(pool) + 1 - state.holders.of(share.key).size",
    breaks: ["caps"],
  },
  outboxEmptiedByFailedWrite: {
    file: "src/engine/kernel/storage/outbox.ts",
    right: "if (written) for (const key of keys)",
    wrong: "for (const key of keys)",
    breaks: ["history", "reschedule-bounds", "circuit"],
  },
  lostTicketNeverResent: {
    file: "src/engine/dag/work/dispatcher.ts",
    right: "now + backoffMs(RESEND, this.#resends)",
    wrong: "NEVER",
    breaks: ["runs-finish"],
  },
  restartWrites: {
    file: "src/engine/dag/books/standing.ts",
    right: "this.#owed.statusUnsent ?? false",
    wrong: "true",
    breaks: ["idle"],
  },
  reservedSlotLiesIdle: {
    file: "src/engine/guard/pool.ts",
    right: "state.outgoing.wakeNow(caller)",
    wrong: "state.outgoing.wakeAt(state.now + 50_000, caller.runId, caller)",
    breaks: ["idle"],
  },
  keyFollowsPlace: {
    file: "src/consumer/task/context.ts",
    right: "itemKey ?? (item === undefined ? mapIndex : digestJson(item))",
    wrong: "mapIndex",
    breaks: ["keys"],
    workload: "repairs",
  },
  itemStartsBeforeItsSource: {
    file: "src/engine/dag/tasks/activation.ts",
    right: "ruleOutcome(parent)",
    wrong: '"run"',
    breaks: ["inputs", "keys"],
    workload: "repairs",
  },
  newCodeRunsWithoutItsInput: {
    file: "src/engine/dag/tasks/wiring.ts",
    right: "if (dag.graphs.isCurrent(graph)) return shape.inputs",
    wrong: "return shape.inputs",
    breaks: ["inputs"],
    workload: "repairs",
  },
  markWithoutOutputIsRead: {
    file: "src/engine/dag/delivery/inputs.ts",
    right: "const hole = findHole(source);",
    wrong: "const hole = undefined;",
    breaks: ["inputs"],
    workload: "repairs",
  },
  defaultFilledForEachTask: {
    file: "src/define/params/defaults.ts",
    right: "return hasDefaults(schema) ?",
    wrong: "return false ?",
    breaks: ["params"],
    workload: "repairs",
  },
  earlyEventOutlivesClear: {
    file: "src/engine/dag/repairs/clear.ts",
    right: "dropEvent(dag, task);",
    wrong: ";",
    breaks: ["events"],
    workload: "repairs",
  },
  changedScheduleReachesBack: {
    file: "src/engine/dag/starts/schedule.ts",
    right: "dag.ticks.position?.joinFrom ?? timetable.previous(tick)",
    wrong: "timetable.previous(tick)",
    breaks: ["intervals"],
    workload: "intervals",
  },
  storedStepRunsAgain: {
    file: "src/consumer/steps/pass-report.ts",
    right: "after >= from || (error",
    wrong: "true || (error",
    breaks: ["steps"],
    workload: "steps",
  },
  stepsOutliveTheirInputs: {
    file: "src/engine/dag/repairs/clear.ts",
    right: "if (run.header.hasSteps) outdateStepsAfter(dag, run, plan, marked);",
    wrong: "",
    breaks: ["steps", "keys"],
    workload: "steps",
  },
  clearNeverResumes: {
    file: "src/engine/dag/steps/forget.ts",
    right: "hadFinished || steps.isOutdated",
    wrong: "true",
    breaks: ["steps"],
    workload: "steps",
  },
  eachPassCallsAnew: {
    file: "src/consumer/steps/run-steps.ts",
    right: "${digestJson(params)}",
    wrong: "${lease.token}",
    breaks: ["children"],
    workload: "steps",
  },
  childOutlivesCancel: {
    file: "src/engine/dag/starts/calls.ts",
    right: 'if (!isRunFinished(state)) stopRun(dag, run, "cancelled", note);',
    wrong: "",
    breaks: ["children"],
    workload: "steps",
  },
  lastSetWins: {
    file: "src/engine/dag/steps/save.ts",
    right: "read && read.version !==",
    wrong: "false && read.version !==",
    breaks: ["state"],
    workload: "steps",
  },
  cancelSkipsTeardown: {
    file: "src/engine/dag/tasks/teardowns.ts",
    right: "return shape.teardownOf === undefined ? undefined : run.find(shape.teardownOf, -1);",
    wrong: "return undefined;",
    breaks: ["teardowns"],
    workload: "steps",
  },
  watchNeverRemoved: {
    file: "src/engine/dag/books/watches.ts",
    right: "this.#state.store.delete(key);",
    wrong: ";",
    breaks: ["idle"],
    workload: "steps",
  },
};

export function plant(name: string): void {
  const bug = plantedBugs[name];
  if (!bug) throw new Error(`No planted bug is called "${name}". There are: ${Object.keys(plantedBugs).join(", ")}.`);
  registerHooks({
    load(url, context, nextLoad) {
      const loaded = nextLoad(url, context);
      if (!url.endsWith(bug.file)) return loaded;
      const parts = String(loaded.source as Buffer).split(bug.right);
      if (parts.length !== 2) throw new Error(`${bug.file} must hold this exactly once, for "${name}": ${bug.right}`);
      return { ...loaded, source: parts.join(bug.wrong) };
    },
  });
}
