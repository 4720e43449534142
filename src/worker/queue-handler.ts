import { consumeMessages } from "../consumer/consume.ts";
import type { Definitions } from "../define/definition.ts";
import { ownMessages } from "./own-messages.ts";
import { cloudflareRuntime, consumerRuntime, type QueueBody, type Reach } from "./runtime.ts";

export type QueueHandler = (batch: MessageBatch, env: object) => Promise<void>;

export const queueHandler =
  (definitions: Definitions, codeFor?: Reach["codeFor"]): QueueHandler =>
  async (batch, env) => {
    // A body that is not Bide's may be anything.
    const bodies = (await ownMessages(batch, cloudflareRuntime(env, { place: definitions.place }))) as QueueBody[];
    // There are two only while a deploy asks for a jurisdiction that is refused.
    for (const [jurisdiction, messages] of Map.groupBy(bodies, (body) => body?.jurisdiction)) {
      const place = { jurisdiction, locationHint: messages[0]?.locationHint };
      await consumeMessages(messages, consumerRuntime(env, { place, codeFor }), definitions);
    }
  };
