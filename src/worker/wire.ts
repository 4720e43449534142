// Calls to objects travel as JSON text, which costs a call about half of what the runtime's own cloning does.
import type { ExchangeReply } from "../contract/protocol.ts";
import { Refusal, type RefusalKind } from "../engine/kernel/refusal.ts";

/** A refusal travels as a value: as an exception it would be logged as the object's failure. */
type Answer = { value: unknown } | { refusal: RefusalKind; message: string };
export type WireAnswer = Answer | string;

export async function answerCall(command: string, call: () => Promise<unknown>): Promise<WireAnswer> {
  try {
    const value = await call();
    // Leases share their inputs. Cloning keeps them shared, where JSON would repeat them for each.
    const hasSharedParts = command === "exchange" && (value as ExchangeReply).leases.length > 1;
    return hasSharedParts ? { value } : JSON.stringify({ value });
  } catch (error) {
    if (error instanceof Refusal) return { refusal: error.kind, message: error.message };
    throw error;
  }
}

export function readAnswer(wire: WireAnswer): unknown {
  const answer = typeof wire === "string" ? (JSON.parse(wire) as Answer) : wire;
  if ("refusal" in answer) throw new Refusal(answer.refusal, answer.message);
  return answer.value;
}
