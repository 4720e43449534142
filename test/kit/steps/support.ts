import type { TestRun } from "bide/testing";

export function counter() {
  const all: Record<string, number> = {};
  return { all, add: (name: string) => (all[name] = (all[name] ?? 0) + 1) };
}

/** Such as "submit:success ready:waiting". */
export const stepsOf = async (run: TestRun, taskId = "call", mapIndex?: number) =>
  (await run.steps(taskId, mapIndex)).map(({ name, state }) => `${name}:${state}`).join(" ");
