import type { QueueMessage } from "../../contract/protocol.ts";
import type { VirtualClock } from "../platform/clock.ts";
import type { ModelSettings } from "./options.ts";

/** Runs one invocation, and says whether it came to its end. */
export type Consume = (messages: QueueMessage[], ended: (succeeded: boolean) => void) => void;

const RETRIES = 3;

/** A queue that reconsiders how many consumers it needs only when a batch ends. */
export class ModelQueue {
  readonly #settings: ModelSettings;
  readonly #clock: VirtualClock;
  readonly #consume: Consume;
  readonly #backlog: { message: QueueMessage; retries: number }[] = [];
  #consumers = 1;
  #running = 0;

  constructor(settings: ModelSettings, clock: VirtualClock, consume: Consume) {
    this.#settings = settings;
    this.#clock = clock;
    this.#consume = consume;
  }

  send(messages: QueueMessage[], extraDelayMs: number): void {
    this.#clock.setTimer(this.#settings.queueDelay + extraDelayMs, () => {
      this.#backlog.push(...messages.map((message) => ({ message, retries: 0 })));
      this.#deliverSoon();
    });
  }

  /** On the clock, so that messages which arrive at one moment share a batch. */
  #deliverSoon(): void {
    this.#clock.setTimer(0, () => {
      while (this.#running < this.#consumers && this.#backlog.length > 0) this.#deliverBatch();
    });
  }

  #deliverBatch(): void {
    const batch = this.#backlog.splice(0, this.#settings.batchSize);
    this.#running++;
    this.#consume(
      batch.map(({ message }) => message),
      (succeeded) => {
        this.#running--;
        if (!succeeded) this.#backlog.push(...batch.filter((each) => each.retries++ < RETRIES));
        else if (this.#backlog.length > 0) this.#consumers = Math.min(2 * this.#consumers, this.#settings.maxConsumers);
        if (this.#running + this.#backlog.length === 0) this.#consumers = 1;
        this.#deliverSoon();
      },
    );
  }
}
