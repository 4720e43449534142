import { putJson, readJson, type Store } from "./store.ts";

/** An object's `meta` row. Each owner of state takes a part, which it alone can reach, and is saved when that changes. */
export class Meta {
  readonly #store: Store;
  readonly #stored: Record<string, unknown>;
  readonly #parts: object[] = [];
  readonly #lazyParts: object[] = [];
  #saved = "[]";
  #mustSave = false;

  constructor(store: Store) {
    this.#store = store;
    this.#stored = readJson(store, "meta") ?? {};
  }

  /** `defaults` names every field of the part. */
  part<Fields extends object>(defaults: Fields): Fields {
    const fields = this.#read(defaults);
    this.#parts.push(fields);
    this.#saved = JSON.stringify(this.#parts);
    return fields;
  }

  /** A part that is saved only along with others, since losing its latest changes does no harm. */
  lazyPart<Fields extends object>(defaults: Fields): Fields {
    const fields = this.#read(defaults);
    this.#lazyParts.push(fields);
    return fields;
  }

  saveLazyParts(): void {
    this.#mustSave = true;
  }

  save(): void {
    const text = JSON.stringify(this.#parts);
    if (text === this.#saved && !this.#mustSave) return;
    this.#saved = text;
    this.#mustSave = false;
    putJson(this.#store, "meta", Object.assign({}, ...this.#parts, ...this.#lazyParts));
  }

  #read<Fields extends object>(defaults: Fields): Fields {
    const entries = Object.entries(defaults).map(([name, value]) => [name, this.#stored[name] ?? value]);
    return Object.fromEntries(entries) as Fields;
  }
}
