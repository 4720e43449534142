import type { ExchangeReply, ExchangeRequest } from "../contract/protocol.ts";
import { NEVER } from "../engine/kernel/storage/store.ts";

/** What a consumer's own clock has seen since its last reply, so that the object can tell what it has not seen. */
export class CallClock {
  #reply: { atMs: number; receivedAt: number } | undefined;
  #quickestCallMs = NEVER;

  noteReply({ atMs }: ExchangeReply, askedAt: number, now: number): void {
    this.#reply = { atMs, receivedAt: now };
    this.#quickestCallMs = Math.min(this.#quickestCallMs, now - askedAt);
  }

  read(now: number): ExchangeRequest["clock"] {
    return (
      this.#reply && { repliedAtMs: this.#reply.atMs, seenMs: now - this.#reply.receivedAt + this.#quickestCallMs }
    );
  }
}
