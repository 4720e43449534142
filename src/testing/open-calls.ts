import type { Runtime } from "../engine/kernel/runtime.ts";

/** On the model a test's own calls take time. This says when they wait for the clock, and when for real work. */
export class OpenCalls {
  #operations = 0;
  #calls = 0;
  #changed: () => void = () => {};

  get hasOperations(): boolean {
    return this.#operations > 0;
  }

  get needsClock(): boolean {
    return this.#calls > 0;
  }

  /** An operation is the test's view: any number of calls, with real work between them such as checking a signature. */
  async operation<Result>(result: Promise<Result>): Promise<Result> {
    this.#operations++;
    return result.finally(() => {
      this.#operations--;
      this.#changed();
    });
  }

  watch(client: Runtime): Runtime {
    return {
      ...client,
      callDag: (name, command, input) => this.#call(client.callDag(name, command, input)),
      callTask: (name, command, input) => this.#call(client.callTask(name, command, input)),
    };
  }

  /** Resolves when a call begins or an operation ends. */
  nextChange(): Promise<void> {
    return new Promise((resolve) => (this.#changed = resolve));
  }

  #call<Result>(result: Promise<Result>): Promise<Result> {
    this.#calls++;
    this.#changed();
    return result.finally(() => this.#calls--);
  }
}
