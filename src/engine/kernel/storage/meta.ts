import { putJson, readJson, type Store } from "./store.ts";

interface Part {
  fields: object;
  /** Undefined for a part whose changes are not worth a write of their own. */
  saved: string | undefined;
}

/** An object's `meta` row. Each owner of state takes a part, which it alone can reach, and is saved when that changes. */
export class Meta {
  readonly #store: Store;
  readonly #stored: Record<string, unknown>;
  readonly #parts: Part[] = [];
  #mustSave = false;

  constructor(store: Store) {
    this.#store = store;
    this.#stored = readJson(store, "meta") ?? {};
  }

  /** `defaults` names every field of the part. */
  part<Fields extends object>(defaults: Fields): Fields {
    const fields = this.#read(defaults);
    this.#parts.push({ fields, saved: JSON.stringify(fields) });
    return fields;
  }

  /** A part that is saved only along with others, since losing its latest changes does no harm. */
  lazyPart<Fields extends object>(defaults: Fields): Fields {
    const fields = this.#read(defaults);
    this.#parts.push({ fields, saved: undefined });
    return fields;
  }

  saveLazyParts(): void {
    this.#mustSave = true;
  }

  save(): void {
    let hasChanged = this.#mustSave;
    this.#mustSave = false;
    for (const part of this.#parts) {
      const text = part.saved && JSON.stringify(part.fields);
      hasChanged ||= text !== part.saved;
      part.saved = text;
    }
    if (hasChanged) putJson(this.#store, "meta", Object.assign({}, ...this.#parts.map(({ fields }) => fields)));
  }

  #read<Fields extends object>(defaults: Fields): Fields {
    const entries = Object.entries(defaults).map(([name, value]) => [name, this.#stored[name] ?? value]);
    return Object.fromEntries(entries) as Fields;
  }
}
