// Outputs. Large ones have rows of their own, so that they are neither in memory nor written again at each step.
import { byteLength } from "../../engine/kernel/values/json.ts";
import type { Instance } from "./instance.ts";
import { keys } from "./keys.ts";
import type { DagState } from "./state.ts";

export const INLINE_LENGTH = 256;

export function writeOutput(state: DagState, instance: Instance, output: string | undefined): void {
  if (output === undefined || output.length <= INLINE_LENGTH) {
    instance.output = output;
    return;
  }
  instance.outputRow = String(state.nextId());
  instance.outputBytes = byteLength(output);
  state.store.put(keys.output(instance.run.header.seq, instance.outputRow), output);
}

export function deleteOutput(state: DagState, instance: Instance): void {
  if (instance.outputRow !== undefined) state.store.delete(keys.output(instance.run.header.seq, instance.outputRow));
  instance.output = instance.outputRow = instance.outputBytes = undefined;
}

/** A mapped task's output is put together from its items', unless it was marked. */
export const gathersItems = (instance: Instance): boolean => instance.items !== undefined && !instance.marked;

export function outputBytes(instance: Instance): number {
  if (instance.state !== "success") return 0;
  if (!gathersItems(instance)) return instance.outputBytes ?? instance.output?.length ?? 0;
  return instance.run.itemsOf(instance).reduce((total, item) => total + outputBytes(item) + 1, 1);
}

export function readOutput(state: DagState, instance: Instance): string | undefined {
  if (instance.state !== "success") return undefined;
  if (gathersItems(instance)) {
    const items = instance.run.itemsOf(instance).map((item) => readOutput(state, item) ?? "null");
    return `[${items.join(",")}]`;
  }
  const { output, outputRow, run } = instance;
  return outputRow === undefined ? output : state.store.get(keys.output(run.header.seq, outputRow));
}

/** The instance that was marked `success` with no output, and so leaves a hole in this one's. */
export function findHole(instance: Instance): Instance | undefined {
  if (instance.state !== "success" || instance.shape.kind === "sleep") return undefined;
  if (gathersItems(instance)) return instance.run.itemsOf(instance).find(findHole);
  return instance.marked && instance.output === undefined && instance.outputRow === undefined ? instance : undefined;
}

export const describeHole = (hole: Instance): { name: string; message: string } => ({
  name: "MissingOutput",
  message: `It reads "${hole.name}", which was marked success with no output. Mark that again with an output, or clear it.`,
});

/** The JSON of each item in a task's own output, or undefined if that is not an array. */
function readList(state: DagState, source: Instance): string[] | undefined {
  const { lastList } = state;
  if (lastList?.source === source && lastList.clears === source.clears) return lastList.items;
  const list: unknown = JSON.parse(readOutput(state, source) ?? "null");
  if (!Array.isArray(list)) return undefined;
  state.lastList = { source, clears: source.clears, items: list.map((item) => JSON.stringify(item)) };
  return state.lastList.items;
}

export const listLength = (state: DagState, source: Instance): number | undefined =>
  gathersItems(source) ? source.items : readList(state, source)?.length;

/** The task whose list a mapped task or its item is made from. */
export const sourceOf = ({ run, shape }: Instance): Instance => run.task(shape.each ?? -1);

/** In a map over a map, the item of the first that an item of the second gets. */
export function sourceItemOf(item: Instance): Instance | undefined {
  const source = sourceOf(item);
  return gathersItems(source) ? item.run.items.get(source.task)?.[item.mapIndex] : undefined;
}

export function readItem(state: DagState, item: Instance): string {
  const sourceItem = sourceItemOf(item);
  return (sourceItem ? readOutput(state, sourceItem) : readList(state, sourceOf(item))?.[item.mapIndex]) ?? "null";
}

/** The list that its items were made from has since been cleared or replaced. */
export const hasStaleItems = (parent: Instance): boolean => (sourceOf(parent).clears ?? 0) !== parent.mappedFrom;
