// At 10 GB an object's writes fail, and even pruning needs some. So new runs stop well before.
import { limits } from "../../../contract/limits.ts";
import { Refusal } from "../../kernel/refusal.ts";
import { gigabytes } from "../../kernel/values/text.ts";
import type { Dag } from "../dag.ts";
import { raise } from "../delivery/alerts.ts";

const MEND = "Shorten the scheduler's retention, or delete finished runs.";

const holding = ({ id, space }: Dag): string => `DAG "${id}" holds ${gigabytes(space.usedBytes)} of its 10 GB`;

export const whyFull = (dag: Dag): string =>
  `${holding(dag)}, so it takes no new runs. Those that it has go on. ${MEND}`;

export function requireSpace(dag: Dag): void {
  if (dag.space.isFull) throw new Refusal("full", whyFull(dag));
}

export function watchSpace(dag: Dag): void {
  const { space } = dag;
  const before = space.level;
  space.update();
  if (space.level === before) return;
  dag.standing.changed();
  if (space.isFull) raise(dag, "storage_full", whyFull(dag));
  else if (before === undefined) {
    raise(
      dag,
      "storage_filling",
      `${holding(dag)}, and will refuse new runs at ${gigabytes(limits.dagFullBytes)}. ${MEND}`,
    );
  }
}
