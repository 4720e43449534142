import { beforeAll, expect, test } from "vitest";
import outcomes from "../../fixtures/dag-outcomes.json";
import ruleRows from "../../fixtures/trigger-rules.json";
import { Deployment, gate } from "./deployment.ts";

const bide = new Deployment("tables");
beforeAll(() => bide.start().then(() => () => bide.remove()));

test("every row of the trigger rule table", async () => {
  const running = gate();
  bide.answers.rules = () => running.answer;
  await bide.client.trigger("rules", { runId: "r" });

  const outcomeOf: Record<string, string> = { success: "run", pending: "wait" };
  await expect
    .poll(
      async () => {
        const states = await bide.taskStates("rules", "r");
        return ruleRows.flatMap((row, at) => {
          const state = states[`row-${at}`]!;
          return (outcomeOf[state] ?? state) === row.outcome ? [] : [{ ...row, state }];
        });
      },
      { interval: 250 },
    )
    .toEqual([]);

  running.open();
  expect(await bide.ended("rules", "r")).toMatchObject({ state: "failed" });
  expect(Object.values(await bide.taskStates("rules", "r"))).not.toContain("pending");
});

test.each(outcomes)("the random DAG $id ends as its row says", async ({ id, expected }) => {
  const { state } = await bide.run(id, "r");
  expect({ run: state, tasks: await bide.taskStates(id, "r") }).toEqual(expected);
});
