// What `settled(task)` gives: how the task ended, or how each of its items did.
import type { TaskShape } from "../../../contract/spec.ts";
import type { ErrorView } from "../../../contract/views/common.ts";
import type { Instance } from "../model/run.ts";
import { describeHole, findHole, findHoleAmongItems, hasStaleItems, outputBytes } from "./outputs.ts";

interface Reader {
  readOutput(instance: Instance): string | undefined;
  readItem(item: Instance): string;
  readListItem(task: Instance, index: number): string | undefined;
  listLength(task: Instance): number | undefined;
}

export const takesSettled = ({ settled }: TaskShape, source: Instance): boolean =>
  settled?.includes(source.shape.id) ?? false;

/** The mapped task's list, and each further list that the items of that one show. */
const listsOf = ({ source, shape }: Instance): Instance[] =>
  source ? [source, ...(takesSettled(shape, source) ? listsOf(source) : [])] : [];

/** The tasks that give the `item` in what this task takes as `settled`. It rests on them, though it does not follow them directly. */
export const listsBehind = ({ shape, run }: Instance): Instance[] =>
  shape.settled?.flatMap((id) => run.find(id, -1) ?? []).flatMap(listsOf) ?? [];

/** Its list, or an item of that, has been repaired since its items ended. */
function hasLostItsList(task: Instance): boolean {
  const { items, source, shape } = task;
  if (!items || !source) return false;
  if (hasStaleItems(task) || !source.ended || (source.items?.stamp ?? 0) > (items.stamp ?? 0)) return true;
  return takesSettled(shape, source) && hasLostItsList(source);
}

/** Why it cannot be given as its type promises. */
export function settledFault(values: Reader, source: Instance): ErrorView | undefined {
  const { items, ended, name } = source;
  const isGiven = ended?.marked && ended.state === "success";
  const hole = items && !isGiven ? findHoleAmongItems(source) : findHole(source);
  if (hole) return describeHole(hole);
  if (source.shape.each === undefined) return undefined;
  if (!hasLostItsList(source) && (!isGiven || values.listLength(source) === items?.length)) return undefined;
  const message = `It reads the items of "${name}", which no longer match its list. Clear "${name}" too.`;
  return { name: "MissingOutput", message };
}

function fieldsOf(values: Reader, instance: Instance): string {
  const { state, tries, ended, isItem } = instance;
  const given =
    isItem && instance.parent.ended?.marked ? values.readListItem(instance.parent, instance.mapIndex) : undefined;
  const output = given ?? values.readOutput(instance);
  if (given !== undefined || state === "success")
    return `"state":"success"${output === undefined ? "" : `,"output":${output}`}`;
  const error = state === "failed" ? (tries.error ?? { name: "Error", message: ended?.note ?? "" }) : undefined;
  return JSON.stringify({ state, error }).slice(1, -1);
}

export const settledItem = (values: Reader, item: Instance): string =>
  `{"item":${values.readItem(item)},${fieldsOf(values, item)}}`;

export function readSettled(values: Reader, source: Instance): string {
  if (source.shape.each === undefined) return `{${fieldsOf(values, source)}}`;
  return `[${source.run
    .itemsOf(source)
    .map((item) => settledItem(values, item))
    .join(",")}]`;
}

/** Whether a mapped task's list is there. */
export const hasList = ({ source, shape }: Instance): boolean =>
  source !== undefined && (takesSettled(shape, source) ? source.ended !== undefined : source.state === "success");

/** Without reading the items. An error counts as a short one. */
export function settledBytes(source: Instance): number {
  const { items } = source;
  if (!items) return outputBytes(source);
  const listBytes = source.source
    ? (takesSettled(source.shape, source.source) ? settledBytes : outputBytes)(source.source)
    : 0;
  return (
    Math.max(outputBytes(source), items.all.outputBytes) +
    listBytes +
    40 * items.length +
    100 * (items.all.states.failed ?? 0)
  );
}
