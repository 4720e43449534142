import { dag } from "bide";
import { expect, test } from "vitest";
import { down, kit, runOf, runStates, service, start, takes } from "../features/support.ts";

function ledger(dependsOnPast: boolean, run: ReturnType<typeof service>["call"]) {
  const flow = dag("flow", { schedule: "0 6 * * *" });
  flow.task("carry", { dependsOnPast, run });
  return flow;
}

const day = (date: number) => runOf(`scheduled__2027-01-0${date}T06:00:00Z`);

test("a dependsOnPast that a deploy adds heeds the tick before it", async () => {
  const api = service(down);
  start([ledger(false, api.call)]);
  await kit.advance("1d");
  api.answer = () => 1;
  await kit.deploy({ dags: [ledger(true, api.call)] });
  await kit.advance("1d");
  expect((await day(2).task("carry")).waitingOn?.kind).toBe("past");
  await day(1).clear();
  expect(await runStates()).toBe("success success");
});

test("and puts older runs in order when they are cleared", async () => {
  const api = service(takes("1m"));
  start([ledger(false, api.call)]);
  await kit.advance("3d");
  await kit.deploy({ dags: [ledger(true, api.call)] });
  api.calls.length = 0;
  for (const date of [1, 2, 3]) await day(date).clear();
  await kit.advance("1h");
  expect(api.times()).toBe("3d 3d1m 3d2m");
});
