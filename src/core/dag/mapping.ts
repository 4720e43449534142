// Making a mapped task's items, and taking its outcome from theirs.
import { limits } from "../../contract/limits.ts";
import { isTaskFinished } from "../../contract/states.ts";
import { block, finish } from "./endings.ts";
import { Instance } from "./instance.ts";
import { addWeight } from "./residency.ts";
import { countStates } from "./run.ts";
import type { DagState } from "./state.ts";
import { move } from "./transition.ts";
import { describeHole, findHole, gathersItems, listLength, outputBytes, sourceOf } from "./values.ts";

export function expand(state: DagState, parent: Instance): void {
  const { run } = parent;
  const source = sourceOf(parent);
  // A hole among a map's items fails only the item that would get it.
  if (!gathersItems(source) && findHole(source)) return block(state, parent, describeHole(source));
  const from = `Task "${parent.shape.id}" maps over the output of "${source.shape.id}"`;
  const refuse = (cause: string): void => block(state, parent, { name: "MappingError", message: `${from}, ${cause}` });
  const bytes = outputBytes(source);
  if (bytes > limits.inputBytes) return refuse(`which is ${bytes} bytes. The limit is ${limits.inputBytes}.`);
  const length = listLength(state, source);
  if (length === undefined) return refuse("which is not an array.");
  if (length > limits.mappedItems) return refuse(`which has ${length} items. The limit is ${limits.mappedItems}.`);

  const items = run.items.get(parent.task) ?? [];
  addWeight(state, run, Math.max(0, length - items.length));
  while (items.length < length) items.push(new Instance(run, parent.task, items.length));
  run.items.set(parent.task, items);
  run.activated.delete(parent.task);
  const mapped = { items: length, storedItems: items.length, mappedFrom: source.clears ?? 0 };
  move(state, parent, "running", { ...mapped, startedAt: state.now, deadlineAt: undefined });
  state.toEvaluate.add(parent);
}

export function finishIfItemsHave(state: DagState, parent: Instance): void {
  const items = parent.run.itemsOf(parent);
  // From the end, since items mostly finish in order.
  if (items.findLast((item) => !isTaskFinished(item.state))) return;
  const { failed = 0, upstream_failed: upstreamFailed = 0, cancelled = 0 } = countStates(items);
  const blocked = items.filter((item) => item.outage);
  const outage = blocked.length > 0 && blocked.length >= failed ? true : undefined;
  if (failed > 0) finish(state, parent, "failed", { note: `${failed} of ${items.length} items failed`, outage });
  else if (upstreamFailed > 0) finish(state, parent, "upstream_failed", { outage });
  else if (cancelled > 0) finish(state, parent, "cancelled");
  else if (outage) finish(state, parent, "skipped", { note: blocked[0]?.note, outage });
  else finish(state, parent, items.some((item) => item.ruledOut) ? "skipped" : "success");
}
