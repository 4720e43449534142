// Calls to objects travel as JSON text, which costs a call about half of what the runtime's own cloning does.
import { Refusal, type RefusalKind } from "../../engine/kernel/refusal.ts";

/** A refusal travels as a value: as an exception it would be logged as the object's failure. */
type Answer = { value: unknown } | { refusal: RefusalKind; message: string };

/** In place of an answer: the object has done nothing, and asks to be restarted first. */
export const OUTDATED = "outdated";

export async function answerCall(call: () => Promise<unknown>): Promise<string> {
  try {
    return JSON.stringify({ value: await call() });
  } catch (error) {
    if (error instanceof Refusal) return JSON.stringify({ refusal: error.kind, message: error.message });
    throw error;
  }
}

export function readAnswer(wire: string): unknown {
  const answer = JSON.parse(wire) as Answer;
  if ("refusal" in answer) throw new Refusal(answer.refusal, answer.message);
  return answer.value;
}
