// Params and outputs. Large ones have rows of their own, so that they are neither in memory nor written again at each step.
import { byteLength } from "../json.ts";
import type { Instance } from "./instance.ts";
import { keys } from "./keys.ts";
import type { RunHeader } from "./run.ts";
import type { DagState } from "./state.ts";

const INLINE_LENGTH = 256;

export function writeParams(state: DagState, header: RunHeader, params: string): void {
  if (params.length <= INLINE_LENGTH) header.params = params;
  else state.store.put(keys.params(header.seq), params);
}

export const readParams = (state: DagState, header: Pick<RunHeader, "seq" | "params">): string | undefined =>
  header.params ?? state.store.get(keys.params(header.seq));

const outputKey = ({ run, task, mapIndex }: Instance): string => keys.output(run.header.seq, task, mapIndex);

export function writeOutput(state: DagState, instance: Instance, output: string | undefined): void {
  if (output === undefined || output.length <= INLINE_LENGTH) {
    instance.output = output;
    return;
  }
  state.store.put(outputKey(instance), output);
  instance.outputBytes = byteLength(output);
}

export function deleteOutput(state: DagState, instance: Instance): void {
  if (instance.outputBytes !== undefined) state.store.delete(outputKey(instance));
  instance.output = instance.outputBytes = undefined;
}

export function outputBytes(instance: Instance): number {
  if (instance.state !== "success") return 0;
  if (instance.items === undefined) return instance.outputBytes ?? instance.output?.length ?? 0;
  return instance.run.itemsOf(instance).reduce((total, item) => total + outputBytes(item) + 1, 1);
}

/** A mapped task's output is put together from its items', with null for one that has none. */
export function readOutput(state: DagState, instance: Instance): string | undefined {
  if (instance.state !== "success") return undefined;
  if (instance.items !== undefined) {
    const items = instance.run.itemsOf(instance).map((item) => readOutput(state, item) ?? "null");
    return `[${items.join(",")}]`;
  }
  return instance.outputBytes === undefined ? instance.output : state.store.get(outputKey(instance));
}

/** The JSON of each item in a task's output, or undefined if that is not an array. */
export function readList(state: DagState, source: Instance): string[] | undefined {
  const { lastList } = state;
  if (lastList?.source === source && lastList.clears === source.clears) return lastList.items;
  const list: unknown = JSON.parse(readOutput(state, source) ?? "null");
  if (!Array.isArray(list)) return undefined;
  state.lastList = { source, clears: source.clears, items: list.map((item) => JSON.stringify(item)) };
  return state.lastList.items;
}
