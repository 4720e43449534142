import type { ObjectState } from "../../kernel/storage/object-state.ts";
import { byteLength } from "../../kernel/values/json.ts";
import type { Instance, Items, Run } from "../model/run.ts";
import type { Output } from "../model/status.ts";
import { keys } from "./keys.ts";
import { gathersItems, outputBytes, outputId, sourceItemOf } from "./outputs.ts";
import { settledItem, takesSettled } from "./settled.ts";

/** Outputs and lists. Large ones have rows of their own, so that they are neither in memory nor written at each step. */
export class Values {
  readonly #state: ObjectState;
  /** The JSON of each item, of the lists and parts of lists that were read lately. */
  readonly #lists = new Map<string, string[]>();
  #listsLength = 0;

  constructor(state: ObjectState) {
    this.#state = state;
  }

  storeOutput({ header }: Run, json: string | undefined): Output | undefined {
    if (json === undefined || json.length <= this.#state.sizes.inlineLength) return json;
    const row = String(this.#state.nextId());
    this.#state.store.put(keys.output(header.seq, row), json);
    return { row, bytes: byteLength(json) };
  }

  deleteOutput({ run, ended }: Instance): void {
    if (typeof ended?.output === "object") this.#state.store.delete(keys.output(run.header.seq, ended.output.row));
  }

  readOutput(instance: Instance): string | undefined {
    const { run, ended } = instance;
    if (ended?.state !== "success") return undefined;
    if (gathersItems(instance)) return this.readItemOutputs(instance);
    const { output } = ended;
    return typeof output === "object" ? this.#state.store.get(keys.output(run.header.seq, output.row)) : output;
  }

  readItemOutputs(task: Instance): string {
    const outputs = task.run.itemsOf(task).map((item) => this.readOutput(item) ?? "null");
    return `[${outputs.join(",")}]`;
  }

  readListItem(task: Instance, index: number): string | undefined {
    return this.#wholeList(task)?.[index];
  }

  /** Undefined if the task's output is not a list. */
  listLength(source: Instance): number | undefined {
    return gathersItems(source) ? source.items?.length : this.#wholeList(source)?.length;
  }

  /** Stores a long list again in parts, so that one item costs no more to read than in a short one. */
  storeListParts({ run, shape }: Instance, source: Instance): Items["partLength"] {
    const { store, sizes } = this.#state;
    const list = gathersItems(source) || takesSettled(shape, source) ? [] : (this.#wholeList(source) ?? []);
    const partLength = Math.max(
      sizes.page,
      Math.ceil((list.length * sizes.listPartLength) / (outputBytes(source) || 1)),
    );
    if (list.length <= partLength) return undefined;
    // JSON from `stringify` has no line break.
    for (let at = 0; at < list.length; at += partLength) {
      store.put(keys.listPart(run.header.seq, shape.id, at / partLength), list.slice(at, at + partLength).join("\n"));
    }
    return partLength;
  }

  deleteListParts({ run, shape, items }: Instance): void {
    for (let part = 0; items?.partLength && part * items.partLength < items.length; part++) {
      const key = keys.listPart(run.header.seq, shape.id, part);
      this.#state.store.delete(key);
      this.#lists.delete(key);
    }
  }

  readItem(item: Instance): string {
    const { run, parent, source, mapIndex } = item;
    if (source && takesSettled(item.shape, source)) return settledItem(this, run.item(source, mapIndex));
    const partLength = parent.items?.partLength;
    if (partLength) {
      const key = keys.listPart(run.header.seq, item.shape.id, Math.floor(mapIndex / partLength));
      const part = this.#cached(key, () => this.#state.store.get(key)?.split("\n"));
      return part?.[mapIndex % partLength] ?? "null";
    }
    const sourceItem = sourceItemOf(item);
    return (sourceItem ? this.readOutput(sourceItem) : source && this.readListItem(source, mapIndex)) ?? "null";
  }

  #wholeList(source: Instance): string[] | undefined {
    const read = (): string[] | undefined => {
      const list: unknown = JSON.parse(this.readOutput(source) ?? "null");
      return Array.isArray(list) ? list.map((item) => JSON.stringify(item)) : undefined;
    };
    const id = outputId(source);
    return id === undefined ? read() : this.#cached(id, read);
  }

  #cached(id: string, read: () => string[] | undefined): string[] | undefined {
    const known = this.#lists.get(id);
    const list = known ?? read();
    if (known || !list) return list;
    if (this.#listsLength > this.#state.sizes.listCacheLength) {
      this.#lists.clear();
      this.#listsLength = 0;
    }
    this.#lists.set(id, list);
    // A string costs some thirty bytes beyond its text.
    this.#listsLength += list.reduce((total, item) => total + item.length + 30, 100);
    return list;
  }
}
