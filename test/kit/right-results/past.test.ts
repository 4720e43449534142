import { dag, type DagOptions } from "bide";
import { expect, test } from "vitest";
import { down, kit, range, runOf, runStates, service, start, takes } from "../features/support.ts";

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

/** Each day adds one to each account's balance of the day before. */
function accounts(options: DagOptions = {}, length = 2) {
  const balances = new Map<string, number>();
  const api = service();
  const define = (dependsOnPast: boolean) => {
    const flow = dag("flow", { schedule: "0 6 * * *", ...options });
    flow.task("carry", {
      each: flow.task("list", { run: () => range(length) }),
      dependsOnPast,
      run: async (context) => {
        const [date, { item }] = [context.logicalDate.getUTCDate(), context];
        const before = balances.get(`${date - 1}/${item}`) ?? 0;
        const amount = await api.call(context);
        balances.set(`${date}/${item}`, before + (typeof amount === "number" ? amount : 1));
        return balances.get(`${date}/${item}`);
      },
    });
    return flow;
  };
  start([define(true)]);
  return { api, define };
}

const item = { taskIds: ["carry"], mapIndex: 1 };

test("an item that is cleared by itself waits for the past as its task would", async () => {
  const { api } = accounts();
  await kit.advance("2d");
  api.answer = takes("1m", () => 10);
  for (const date of [1, 2]) await day(date).clear(item);
  expect((await day(2).task("carry", 1)).waitingOn?.kind).toBe("past");
  await day(2).finish();
  expect((await day(2).task("carry")).output).toEqual([2, 20]);
});

test.for([2, 200])("such items, of %i, give up their run's place to the repair that they wait for", async (length) => {
  const { api } = accounts({ maxActiveRuns: 1 }, length);
  await kit.advance("2d");
  api.answer = down;
  await day(1).clear(item);
  await day(2).clear({ ...item, mapIndex: length - 1 });
  await kit.advance("1h");
  expect(await runStates()).toMatch(/failed running|running failed/);
  api.answer = () => 1;
  await day(1).clear(item);
  expect(await runStates()).toBe("success success");
});

test("and go on when a deploy drops dependsOnPast", async () => {
  const { api, define } = accounts();
  await kit.advance("2d");
  api.answer = down;
  for (const date of [1, 2]) await day(date).clear(item);
  api.answer = () => 1;
  await kit.deploy({ dags: [define(false)] });
  expect((await day(2).finish()).state).toBe("success");
});
