// Bugs that only seeds with tenants can catch. Load this file with `node --import` to `--plant` one.
import type { DagPlan } from "./plan.ts";
import { plantedBugs } from "./planted-bugs.ts";

/** `needs` picks the seeds to try, for a bug that few DAGs can show. */
type TenantBug = (typeof plantedBugs)[string] & { needs?: (dag: DagPlan) => boolean };

export const tenantBugs: Record<string, TenantBug> = {
  keyCapOneTooHigh: {
    file: "src/engine/dag/books/run-queue.ts",
    right: ".length < this.#keyCap",
    wrong: ".length <= this.#keyCap",
    breaks: ["caps"],
  },
  poolKeysShareNoRate: {
    file: "src/engine/guard/shares.ts",
    right: "row.starts.at(-1)?.[0] ?? 0",
    wrong: "0",
    breaks: ["caps"],
  },
  poolKeyHasNoCap: {
    file: "src/engine/guard/pool.ts",
    right: "sizeOf(pool) - state.holders.of(share.key).size",
    wrong: "sizeOf(pool) - (share.key === undefined ? state.holders.of(undefined).size : 0)",
    breaks: ["caps"],
  },
  clearIgnoresRunAt: {
    file: "src/engine/dag/runs/admission.ts",
    right: "header.runAt !== undefined && header.runAt > dag.now",
    wrong: "false",
    breaks: ["keys"],
  },
  debounceReplacesNothing: {
    file: "src/engine/dag/starts/create-run.ts",
    right: "if (older !== undefined) replaceDebounced(",
    wrong: "if (false) replaceDebounced(",
    breaks: ["keys"],
  },
  runsTakeNoTurns: {
    file: "src/engine/dag/books/run-queue.ts",
    right: "serial = isByDate ?",
    wrong: "serial = true ?",
    breaks: ["keys"],
  },
  concurrencyTakesNoTurns: {
    file: "src/engine/dag/memory/channel-lists.ts",
    needs: ({ hasKey, crowd = 0, overlap, maxActiveRuns, maxActiveRunsPerKey, debounce, tasks }) =>
      Boolean(hasKey && crowd > 7 && overlap === "allow" && tasks[0]?.concurrency) &&
      !(maxActiveRuns ?? maxActiveRunsPerKey ?? debounce),
    right: "{ serial: () => this.#state.nextId() }",
    wrong: "{}",
    breaks: ["keys"],
  },
  poolTakesNoTurns: {
    file: "src/engine/guard/line.ts",
    right: "{ serial: () => state.nextId() }",
    wrong: "{}",
    breaks: ["keys"],
  },
  idleKeyKeepsItsShare: {
    file: "src/engine/guard/shares.ts",
    right: "isIdle ? undefined : JSON.stringify(row)",
    wrong: "JSON.stringify(row)",
    breaks: ["idle"],
  },
};

Object.assign(plantedBugs, tenantBugs);
