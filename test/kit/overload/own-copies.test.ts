// Large params and inputs are sent once and shared, yet each execution must have its own.
import { dag } from "bide";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { kit, range, start } from "../features/support.ts";

interface Data {
  rows: { id: number; tags: string[] }[];
  label: string;
}

const data: Data = { rows: range(500).map((id) => ({ id, tags: ["a"] })), label: "x" };
const schema = z.object({ rows: z.array(z.object({ id: z.int(), tags: z.array(z.string()) })), label: z.string() });
const ITEMS = 20;

/** What each item of a map saw. Items run one at a time, and so in one Worker and on one kept value. */
async function seenBy(look: (params: never, inputs: { data: Data }) => unknown, params?: z.ZodType) {
  const flow = dag("flow", { params });
  const after = [flow.task("data", { run: () => data })];
  const seen: unknown[] = [];
  flow.task("each", {
    after,
    each: flow.task("list", { run: () => range(ITEMS) }),
    concurrency: 1,
    run: (context) => void seen.push(look(context.params as never, context.inputs as { data: Data })),
  });
  const run = await start([flow]).trigger("flow", { params: data });
  expect(await run.finish()).toMatchObject({ state: "success" });
  expect(seen).toHaveLength(ITEMS);
  return seen;
}

function spoil(value: Data) {
  value.rows[0]?.tags.push("spoilt");
  value.rows.pop();
}

const ways: Record<string, <Holder extends object>(holder: Holder) => Holder> = {
  "as it is": (holder) => holder,
  frozen: (holder) => Object.freeze(holder),
  spread: (holder) => ({ ...holder }),
  cloned: (holder) => structuredClone(holder),
  "through JSON": (holder) => JSON.parse(JSON.stringify(holder)) as typeof holder,
  "from its entries": (holder) => Object.fromEntries(Object.entries(holder)) as typeof holder,
};

describe.each([
  ["params under a schema", schema, "params"],
  ["params without one", undefined, "params"],
  ["inputs", undefined, "inputs"],
] as const)("large %s", (_name, params, which) => {
  test.each(Object.entries(ways))("%s, keep an item's changes for it alone", async (_way, take) => {
    const seen = await seenBy((given: Data, inputs) => {
      const [ownParams, ownInputs] = [take(given), take(inputs)];
      const read = () => (which === "params" ? ownParams : ownInputs.data);
      const before = structuredClone(read());
      spoil(read());
      return { before, rowsAfter: read().rows.length };
    }, params);
    for (const each of seen) expect(each).toEqual({ before: data, rowsAfter: 499 });
  });
});

test("a large field can be replaced or deleted before it is read", async () => {
  const seen = await seenBy((params: Data, inputs: { data?: Data }) => {
    const had = ["rows" in params, "data" in inputs];
    params.rows = [];
    delete inputs.data;
    return [had, params, "data" in inputs];
  }, schema);
  for (const each of seen) expect(each).toEqual([[true, true], { rows: [], label: "x" }, false]);
});

test("a frozen large field cannot be replaced", async () => {
  const seen = await seenBy((params: Data) => {
    expect(() => Object.assign(Object.freeze(params), { rows: [] })).toThrow(TypeError);
    return params.rows.length;
  }, schema);
  expect(new Set(seen)).toEqual(new Set([500]));
});

class Rows {
  readonly ids: number[];
  constructor(ids: number[]) {
    this.ids = ids;
  }
  take() {
    return this.ids.pop();
  }
}

const ids = schema.shape.rows.transform((rows) => rows.map(({ id }) => id));

test.each<[string, z.ZodType, (rows: never) => unknown]>([
  ["an array", ids, (rows: number[]) => rows.pop()],
  ["a class's instance", ids.transform((all) => new Rows(all)), (rows: Rows) => rows.take()],
  ["a function", ids.transform((all) => () => all.pop()), (rows: () => number) => rows()],
  ["a set", ids.transform((all) => new Set(all)), (rows: Set<number>) => rows.delete(499) && 499],
  ["a date", ids.transform(() => new Date(498)), (rows: Date) => rows.setTime(+rows + 1)],
])("a schema that makes %s of large params gives each item its own", async (_name, rows, use) => {
  const seen = await seenBy((params: { rows: never }) => use(params.rows), schema.extend({ rows }));
  expect(new Set(seen)).toEqual(new Set([499]));
});

test("a schema that makes a cycle, or two fields of one value, keeps them so", async () => {
  const linked = schema.transform(({ rows }) => {
    const ring: { next?: object } = {};
    ring.next = ring;
    return { rows, same: rows, ring };
  });
  const seen = await seenBy(
    ({ rows, same, ring }: z.output<typeof linked>) => rows === same && ring.next === ring,
    linked,
  );
  expect(new Set(seen)).toEqual(new Set([true]));
});

test("a read-only schema's large params are frozen, as small ones are", async () => {
  const frozen = schema.extend({ rows: schema.shape.rows.readonly() }).readonly();
  const seen = await seenBy((params: Data) => Object.isFrozen(params) && Object.isFrozen(params.rows), frozen);
  expect(new Set(seen)).toEqual(new Set([true]));
});

test("params are parsed a few times for a map, and not for each item", async () => {
  let parses = 0;
  const flow = dag("flow", { params: schema.refine(() => ++parses) });
  flow.task("each", {
    each: flow.task("list", { run: ({ params }) => params.rows }),
    run: ({ params }) => params.label,
  });
  await start([flow]).trigger("flow", { runId: "r", params: data });
  expect(await kit.run("flow", "r").finish()).toMatchObject({ state: "success" });
  expect(parses).toBeLessThan(10);
});
