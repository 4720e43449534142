import type { TaskContext } from "bide";

/** A service that does the work of each idempotency key once, and answers a repeat as it did the first time. */
export function honestService() {
  const answers = new Map<string, unknown>();
  const done: unknown[] = [];
  return {
    done,
    call(this: void, { idempotencyKey, item }: Pick<TaskContext, "idempotencyKey" | "item">) {
      if (!answers.has(idempotencyKey)) {
        done.push(item);
        answers.set(idempotencyKey, item ?? done.length);
      }
      return answers.get(idempotencyKey);
    },
  };
}
