// What can be told of an instance's output without reading it.
import type { ErrorView } from "../../../contract/views/common.ts";
import type { Instance } from "../model/run.ts";
import { isHole, sizeOfOutput } from "../model/tally.ts";
import { keys } from "./keys.ts";

/** A mapped task's output is put together from its items', unless it was marked. */
export const gathersItems = (instance: Instance): boolean => instance.items !== undefined && !instance.ended?.marked;

export function outputBytes(instance: Instance): number {
  const { ended, items } = instance;
  if (ended?.state !== "success") return 0;
  return items && gathersItems(instance) ? items.all.outputBytes + items.length + 1 : sizeOfOutput(ended.output);
}

/** Stands for one value of an output, unless that is so small that its instance holds it. */
export function outputId(instance: Instance): string | undefined {
  const { run, shape, ended, items } = instance;
  if (gathersItems(instance)) return `${run.header.seq}/items/${shape.id}/${items?.stamp}`;
  return typeof ended?.output === "object" ? keys.output(run.header.seq, ended.output.row) : undefined;
}

/** The instance that was marked `success` with no output, and so leaves a hole in this one's. */
export function findHole(instance: Instance): Instance | undefined {
  if (instance.state !== "success" || instance.shape.kind === "sleep") return undefined;
  if (!gathersItems(instance)) return isHole(instance.status) ? instance : undefined;
  return findHoleAmongItems(instance);
}

export const findHoleAmongItems = (task: Instance): Instance | undefined =>
  task.items?.all.holes ? task.run.itemsOf(task).find(({ status }) => isHole(status)) : undefined;

export const describeHole = (hole: Instance): ErrorView => ({
  name: "MissingOutput",
  message: `It reads "${hole.name}", which was marked success with no output. Mark that again with an output, or clear it.`,
});

/** In a map over a map, the item of the first that an item of the second gets. */
export function sourceItemOf({ source, run, mapIndex }: Instance): Instance | undefined {
  return source && gathersItems(source) ? run.find(source.shape.id, mapIndex) : undefined;
}

/** The list that its items were made from has since been cleared or replaced. */
export const hasStaleItems = ({ source, items }: Instance): boolean => source?.clears !== items?.mappedFrom;
