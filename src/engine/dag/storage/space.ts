import type { StorageLevel } from "../../../contract/history.ts";
import { limits } from "../../../contract/limits.ts";
import type { ObjectState } from "../../kernel/storage/object-state.ts";

/** A level is left only this far below where it began, so that a size which hovers there is one incident. */
const MARGIN_BYTES = 500e6;
/** Measuring is a query, which a busy object need not make for every commit. */
const MEASURE_GAP_MS = 1_000;

const isPast = (usedBytes: number, bytes: number, wasPast: boolean): boolean =>
  usedBytes >= bytes - (wasPast ? MARGIN_BYTES : 0);

/** How much of its 10 GB the object has used. */
export class Space {
  readonly #state: ObjectState;
  readonly #measure: () => number;
  readonly #stored: { storageLevel: StorageLevel | undefined };
  #usedBytes = 0;
  #measuredAt = -Infinity;

  constructor(state: ObjectState, measure: () => number) {
    this.#state = state;
    this.#measure = measure;
    this.#stored = state.meta.part<{ storageLevel: StorageLevel | undefined }>({ storageLevel: undefined });
  }

  get level(): StorageLevel | undefined {
    return this.#stored.storageLevel;
  }

  /** No new run is made. The rest of the space is for those that exist. */
  get isFull(): boolean {
    return this.level === "full";
  }

  get usedBytes(): number {
    const { now } = this.#state;
    // Near the limit, each change counts at once.
    if (this.level !== undefined || now - this.#measuredAt >= MEASURE_GAP_MS) {
      this.#usedBytes = this.#measure();
      this.#measuredAt = now;
    }
    return this.#usedBytes;
  }

  update(): void {
    const { usedBytes, level, isFull } = this;
    if (isPast(usedBytes, limits.dagFullBytes, isFull)) this.#stored.storageLevel = "full";
    else
      this.#stored.storageLevel = isPast(usedBytes, limits.dagFillingBytes, level !== undefined)
        ? "filling"
        : undefined;
  }
}
