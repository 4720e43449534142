import { dag } from "bide";
import { expect, test } from "vitest";
import { down, kit, start, trigger } from "../features/support.ts";
import { honestService } from "./support.ts";

function payroll(list: () => unknown[], options: object = {}, bank = honestService()) {
  const flow = dag("flow");
  const people = flow.task("people", { run: list });
  flow.task("pay", { each: people, run: bank.call, ...options });
  return { flow, bank };
}

/** Pays the first list, and then each further one after a clear of the list with what follows. */
async function payInTurn(lists: unknown[][], options?: object) {
  const { flow, bank } = payroll(() => lists.shift()!, options);
  start([flow]);
  const run = await trigger();
  while (lists.length > 0) await run.clear({ taskIds: ["people"], downstream: true });
  expect((await run.get()).state).toBe("success");
  return bank.done;
}

test.for([
  ["an insertion", ["bob cy", "ann bob cy"], "bob cy ann"],
  ["a removal and another order", ["ann bob cy", "cy dee ann"], "ann bob cy dee"],
  ["an item that leaves and comes back", ["ann bob", "bob", "ann bob"], "ann bob"],
  ["equal items", ["ann ann bob", "bob ann ann ann"], "ann ann bob ann"],
] as const)("through %s, each is paid once", async ([, lists, paid]) => {
  expect((await payInTurn(lists.map((list) => list.split(" ")))).join(" ")).toBe(paid);
});

test("the order of an item's fields does not count, and its type does", async () => {
  const first = [{ id: 1, to: { bank: "x", iban: "y" } }, 1];
  expect(await payInTurn([first, ["1", 1, { to: { iban: "y", bank: "x" }, id: 1 }]])).toEqual([...first, "1"]);
});

test("itemKey says what counts as the same item", async () => {
  const rows = (seen: number, ...ids: string[]) => ids.map((id) => ({ id, seen }));
  const done = await payInTurn([rows(1, "bob", "bob"), rows(2, "ann", "bob", "bob")], {
    itemKey: (row: any) => row.id,
  });
  expect(done).toEqual([...rows(1, "bob", "bob"), ...rows(2, "ann")]);
});

test("a deploy that adds itemKey keeps the keys that were given out", async () => {
  const before = payroll(() => [{ id: "bob", seen: 1 }]);
  start([before.flow]);
  const run = await trigger();
  const list = ["ann", "bob"].map((id) => ({ id, seen: 2 }));
  await kit.deploy({ dags: [payroll(() => list, { itemKey: (row: any) => row.id }, before.bank).flow] });
  await run.clear();
  expect(before.bank.done).toEqual([{ id: "bob", seen: 1 }, list[0]]);
});

test("an itemKey with no answer fails that item, and says so", async () => {
  const { flow, bank } = payroll(() => [{ id: "bob" }, {}, null], { itemKey: (row: any) => row.id });
  start([flow]);
  const run = await trigger();
  expect((await run.task("pay", 1)).error?.message).toMatch(/itemKey must give a text.*undefined/);
  expect((await run.task("pay", 2)).error?.message).toMatch(/itemKey threw/);
  expect(bank.done).toEqual([{ id: "bob" }]);
});

test("itemKey needs each", () => {
  expect(() => dag("flow").task("pay", { itemKey: () => "x", run: () => 1 })).toThrow(/Add each/);
});

test("of two equal items, the one that stays has the key that did its work", async () => {
  const lists = [["ann", "ann"], ["ann"]];
  const { flow, bank } = payroll(() => lists.shift()!);
  start([flow]);
  const mend = kit.replace(flow, "pay", (context) => (context.index === 0 ? down() : bank.call(context)));
  const run = await trigger();
  mend();
  await run.clear();
  expect(bank.done).toEqual(["ann"]);
});

test("in a map over a map, an item that becomes equal to another is still paid", async () => {
  const bank = honestService();
  const names = ["bob", "typo", "cy"];
  const flow = dag("flow");
  const ids = flow.task("ids", { run: () => [0, 1, 2] });
  flow.task("pay", { each: flow.task("name", { each: ids, run: ({ item }) => names[item] }), run: bank.call });
  start([flow]);
  const run = await trigger();
  names[1] = "cy";
  await run.clear({ taskIds: ["name", "pay"], mapIndex: 1 });
  await run.clear({ taskIds: ["pay"] });
  expect(bank.done.toSorted((a, b) => String(a).localeCompare(String(b)))).toEqual(["bob", "cy", "cy", "typo"]);
});

test("a list that is marked with another output keeps its items' keys", async () => {
  const { flow, bank } = payroll(() => ["bob", "cy"]);
  start([flow]);
  const run = await trigger();
  await run.mark("people", "success", { output: ["ann", "bob", "cy"] });
  await run.clear({ taskIds: ["pay"], mapIndex: 0 });
  expect(bank.done).toEqual(["bob", "cy", "ann"]);
});

test("an item's callback has the item's key", async () => {
  const keys: string[] = [];
  const note = ({ idempotencyKey }: { idempotencyKey: string }) => keys.push(idempotencyKey);
  start([payroll(() => ["ann"], { run: note, onSuccess: note }).flow]);
  await trigger();
  expect(keys).toEqual([expect.stringMatching(/\/pay\/[\da-f]{32}$/), keys[0]]);
});

test("fresh has the work done again, for what it clears and no more", async () => {
  const lists = [["bob", "cy"]];
  const { flow, bank } = payroll(() => lists.at(-1)!);
  start([flow]);
  const run = await trigger();
  await run.clear({ taskIds: ["pay"], mapIndex: 1, fresh: true });
  expect(bank.done.join(" ")).toBe("bob cy cy");
  await run.clear({ fresh: true, dryRun: true });
  lists.push(["cy", "ann", "bob"]);
  await run.clear();
  expect(bank.done.join(" ")).toBe("bob cy cy ann");
  await run.clear({ taskIds: ["pay"], fresh: true });
  await run.clear();
  expect(bank.done.join(" ")).toBe("bob cy cy ann cy ann bob");
});

test("the key that fresh gave stays with its item when the list changes", async () => {
  const lists = [["bob"], ["ann", "bob"]];
  start([payroll(() => lists.shift()!, { run: ({ idempotencyKey }: any) => idempotencyKey }).flow]);
  const run = await trigger();
  const first = (await run.task("pay", 0)).output;
  await run.clear({ taskIds: ["pay"], mapIndex: 0, fresh: true });
  const second = (await run.task("pay", 0)).output;
  await run.clear();
  expect(second).not.toBe(first);
  expect((await run.task("pay", 1)).output).toBe(second);
});

test("fresh also reaches a task that an earlier clear has left pending", async () => {
  const bank = honestService();
  const flow = dag("flow");
  flow.task("pay", { after: [flow.sleep("nap", { duration: "1h" })], run: bank.call });
  start([flow]);
  const run = await trigger();
  await run.finish();
  await run.clear();
  await run.clear({ fresh: true });
  await run.finish();
  expect(bank.done).toHaveLength(2);
});

test("a backfill keeps its runs' keys, unless it is fresh", async () => {
  const bank = honestService();
  const flow = dag("flow", { schedule: "@daily" });
  flow.task("load", { run: bank.call });
  start([flow]);
  const range = { from: "2026-12-30", to: "2026-12-30", reprocess: "all" } as const;
  for (const fresh of [false, false, true]) await kit.backfill(flow, { ...range, fresh });
  expect(bank.done).toHaveLength(2);
});

test("under the id of a deleted run, other params are other work and the same params a repeat", async () => {
  const bank = honestService();
  const flow = dag("flow");
  flow.task("pay", { run: bank.call });
  start([flow]);
  const counts = [];
  for (const cents of [1, 1, 2, 2]) {
    await (await trigger("invoice", { cents })).delete();
    counts.push(bank.done.length);
  }
  expect(counts).toEqual([1, 1, 2, 2]);
});

test("a key that fresh has replaced is not given to a further equal item", async () => {
  const lists = [["ann"], ["ann", "ann"]];
  const { flow, bank } = payroll(() => lists.shift()!);
  start([flow]);
  const run = await trigger();
  await run.clear({ taskIds: ["pay"], mapIndex: 0, fresh: true });
  await run.clear({ taskIds: ["people"], downstream: true });
  expect(bank.done).toEqual(["ann", "ann", "ann"]);
});

test("items keep their keys through a clear under a deploy that lacked their itemKey", async () => {
  let seen = 0;
  const bank = honestService();
  const keyed = payroll(() => [{ id: "ann", seen: ++seen }], { itemKey: (row: any) => row.id }, bank).flow;
  start([keyed]);
  const run = await trigger();
  await kit.deploy({ dags: [payroll(down, {}, bank).flow] });
  await run.clear();
  await kit.deploy({ dags: [keyed] });
  await run.clear();
  expect((await run.finish()).state).toBe("success");
  expect(bank.done).toEqual([{ id: "ann", seen: 1 }]);
});

test("a task that leaves the graph and comes back keeps the keys that fresh gave it", async () => {
  const { flow, bank } = payroll(() => ["ann"]);
  const without = dag("flow");
  without.task("people", { run: () => ["ann"] });
  start([flow]);
  const run = await trigger();
  await kit.deploy({ dags: [without] });
  await run.clear({ fresh: true });
  await kit.deploy({ dags: [flow] });
  await run.clear();
  expect(bank.done).toEqual(["ann", "ann"]);
});
