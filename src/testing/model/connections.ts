/** An invocation's open requests. One too many waits until another has closed. */
export class Connections {
  readonly #limit: number;
  readonly #open = new Set<() => void>();
  readonly #waiting = new Set<() => void>();

  constructor(limit: number) {
    this.#limit = limit;
  }

  /** Calls `start` once there is room. Returns a function that closes the connection, or gives up waiting for it. */
  open(start: () => void): () => void {
    this.#waiting.add(start);
    this.#fill();
    return () => {
      this.#waiting.delete(start);
      this.#open.delete(start);
      this.#fill();
    };
  }

  #fill(): void {
    for (const start of this.#waiting) {
      if (this.#open.size >= this.#limit) return;
      this.#waiting.delete(start);
      this.#open.add(start);
      start();
    }
  }
}
