import { createTestKit } from "bide/testing";
import { expect, test } from "vitest";
import { greet } from "../src/greet.ts";

test("waits out a busy directory without spending a retry", async () => {
  const kit = createTestKit({ dags: [greet] });

  const run = await kit.trigger(greet, { params: { name: "Ada" } });
  await run.finish();

  expect(await run.task("lookup")).toMatchObject({ state: "success", tryNumber: 1, rescheduleCount: 2 });
  expect(await run.task("send")).toMatchObject({ state: "success", output: "Hello, Ada!" });
});

test("stops calling a directory that is down", async () => {
  const kit = createTestKit({ dags: [greet] });
  kit.replace(greet, "lookup", () => {
    throw new Error("Connection refused");
  });

  const outcomes = [];
  for (let count = 0; count < 4; count++) {
    const run = await kit.trigger(greet);
    outcomes.push((await run.finish()).state);
  }

  expect(outcomes).toEqual(["failed", "failed", "failed", "degraded"]);
  expect(await kit.circuit(greet, "lookup").get()).toMatchObject({ state: "open" });
});
