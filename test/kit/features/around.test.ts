import type { Around } from "bide";
import { expect, test } from "vitest";
import { down, startTask, trigger } from "./support.ts";

test("the scheduler's wraps the DAG's, and both end when the task leaves to wait", async () => {
  const seen: string[] = [];
  const around =
    (name: string): Around =>
    async ({ taskId }, next) => {
      seen.push(`${name} ${taskId}`);
      seen.push(`${name} got ${String(await next())}`);
    };
  startTask(
    { run: ({ step }) => step.sleep("nap", "1h").then(() => 7) },
    { around: around("dag") },
    { around: around("all") },
  );
  const run = await trigger();
  await run.finish();
  const pass = (value: string) => ["all call", "dag call", `dag got ${value}`, `all got ${value}`];
  expect([seen, (await run.task("call")).output]).toEqual([[...pass("undefined"), ...pass("7")], 7]);
});

test.each<[string, Around, string]>([
  ["swallows the error", (_context, next) => next().catch(() => "fine"), "The service is down"],
  ["throws its own", (_context, next) => next().catch(() => Promise.reject(new Error("Mine"))), "Mine"],
  ["does not call next", () => "fine", "`around` did not call next(), so the task's code was not run."],
  ["hangs", (_context, next) => next().catch(() => new Promise(() => {})), "`around` did not finish within 30s."],
])("one that %s cannot make a task green", async (_what, around, message) => {
  startTask({ run: down }, { around }, { patience: "20ms" });
  const run = await trigger();
  await run.finish();
  expect(await run.task("call")).toMatchObject({ state: "failed", error: { message } });
});
