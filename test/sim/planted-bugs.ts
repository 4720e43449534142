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
    file: "src/core/dag/reports.ts",
    right: "instance?.token === token && instance.isLeased",
    wrong: "instance?.isLeased",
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
    right: "isTurnFree(state, circuit) && state.meta.waiting === 0",
    wrong: "true",
    breaks: ["circuit"],
  },
  oneSlotTooMany: {
    file: "src/engine/guard/pool.ts",
    right: "sizeOf(pool) - state.holders.size",
    wrong: "sizeOf(pool) + 1 - state.holders.size",
    breaks: ["caps"],
  },
  outboxEmptiedByFailedWrite: {
    file: "src/engine/kernel/outbox.ts",
    right: "if (written) for (const key of keys)",
    wrong: "for (const key of keys)",
    breaks: ["history", "reschedule-bounds", "circuit"],
  },
  lostTicketNeverResent: {
    file: "src/core/dag/dispatch.ts",
    right: "now + backoffMs(RESEND, lane.resends)",
    wrong: "NEVER",
    breaks: ["runs-finish"],
  },
  keyFollowsPlace: {
    file: "src/consumer/context.ts",
    right: "itemKey ?? (item === undefined ? mapIndex : digestJson(item))",
    wrong: "mapIndex",
    breaks: ["keys"],
    workload: "repairs",
  },
  itemStartsBeforeItsSource: {
    file: "src/core/dag/activation.ts",
    right: 'pending.length > 0 ? ruleOutcome(parent) : "skipped"',
    wrong: '"run"',
    breaks: ["inputs"],
    workload: "repairs",
  },
  newCodeRunsWithoutItsInput: {
    file: "src/core/dag/wiring.ts",
    right: "if (graph === state.currentGraph) return shape.inputs",
    wrong: "return shape.inputs",
    breaks: ["inputs"],
    workload: "repairs",
  },
  markWithoutOutputIsRead: {
    file: "src/core/dag/claim.ts",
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
    file: "src/core/dag/clear.ts",
    right: "dropEvent(state, task);",
    wrong: ";",
    breaks: ["events"],
    workload: "repairs",
  },
  changedScheduleReachesBack: {
    file: "src/core/dag/schedule.ts",
    right: "schedule.joinFrom ?? timetable.previous(tick)",
    wrong: "timetable.previous(tick)",
    breaks: ["intervals"],
    workload: "intervals",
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
