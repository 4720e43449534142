import { digest } from "../../kernel/values/digest.ts";

const MOST_KEPT = 10_000;

/** The digests of the large values that were handed out lately, by ids that change when the values do. */
export class Digests {
  readonly #known = new Map<string, string>();

  get(id: string): string | undefined {
    return this.#known.get(id);
  }

  add(id: string, json: string): string {
    if (this.#known.size >= MOST_KEPT) this.#known.clear();
    const made = digest(json);
    this.#known.set(id, made);
    return made;
  }
}
