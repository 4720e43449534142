import { joinRow, splitRow } from "../../../contract/steps.ts";
import type { ObjectState } from "../../kernel/storage/object-state.ts";
import { prefixes } from "../storage/keys.ts";

interface About {
  version: number;
  at: number;
  by: string;
  /** The journal that wrote it, which may write it again without another read. */
  journal?: string;
}

export interface StateValue extends About {
  key: string;
  json: string;
}

const rowKey = (key: string): string => prefixes.state + encodeURIComponent(key);

function valueOf(key: string, text: string): StateValue {
  const [about, json = "null"] = splitRow<About>(text);
  return { ...about, key, json };
}

/** The JSON that belongs to the DAG and outlives its runs. */
export class SharedState {
  readonly #state: ObjectState;

  constructor(state: ObjectState) {
    this.#state = state;
  }

  get(key: string): StateValue | undefined {
    const text = this.#state.store.get(rowKey(key));
    return text === undefined ? undefined : valueOf(key, text);
  }

  list(start: string, afterKey: string | undefined, limit: number): StateValue[] {
    const range = { prefix: rowKey(start), startAfter: afterKey && rowKey(afterKey), limit };
    return this.#state.store
      .list(range)
      .map(([key, text]) => valueOf(decodeURIComponent(key.slice(prefixes.state.length)), text));
  }

  /** Null deletes the key. To set what is there changes nothing, and so gets in nobody's way. */
  set(key: string, json: string | null, writer: Pick<About, "by" | "journal">): void {
    const { store, now } = this.#state;
    if (json === (this.get(key)?.json ?? null)) return;
    if (json === null) store.delete(rowKey(key));
    else store.put(rowKey(key), joinRow({ version: this.#state.nextId(), at: now, ...writer }, json));
  }
}
