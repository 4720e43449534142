import { dag, type DagOptions } from "bide";
import { expect, test } from "vitest";
import { z } from "zod";
import { kit, start, trigger } from "../features/support.ts";

const random = () => crypto.randomUUID();
let ticks = 0;
const movingDate = () => new Date(++ticks);

/** Three tasks an hour apart, and the run's callback, note the params that they see. */
function readers(params: z.ZodType, seen: unknown[], options: DagOptions = {}) {
  const note = (context: { params: unknown }) => void seen.push(context.params);
  const flow = dag("flow", { params, onSuccess: note, ...options });
  let last = flow.task("first" as string, { run: note });
  for (const id of ["second", "third"]) {
    last = flow.task(id, { after: [flow.sleep(`nap-${id}`, { after: [last], duration: "1h" })], run: note });
  }
  return flow;
}

test.for<[string, z.ZodType, unknown?]>([
  ["a field", z.object({ id: z.string().default(random) })],
  ["a prefault", z.object({ id: z.string().trim().prefault(random) })],
  ["a catch", z.object({ id: z.string().catch(random) }), { id: 1 }],
  ["a list's items", z.object({ rows: z.array(z.object({ id: z.string().default(random) })) }), { rows: [{}, {}] }],
  ["an object that is left out", z.object({ inner: z.object({ id: z.string().default(random) }).prefault({}) })],
  ["an optional field", z.object({ id: z.string().default(random).optional() })],
  ["a record with listed keys", z.record(z.enum(["a", "b"]), z.string().default(random))],
  [
    "a transform of null",
    z.object({
      id: z
        .string()
        .nullable()
        .transform((id) => id ?? random()),
    }),
    { id: null },
  ],
  ["a union", z.union([z.string(), z.object({ id: z.string().default(random) })])],
  ["a coerced date", z.object({ at: z.coerce.date().default(movingDate) })],
  ["a date", z.object({ at: z.date().default(movingDate) })],
  [
    "a transformed field",
    z.object({
      n: z
        .number()
        .transform((n) => n * 100)
        .default(() => ++ticks),
    }),
  ],
  ["a preprocessed object", z.preprocess((value) => value, z.object({ id: z.string().default(random) }))],
])("a default in %s is filled in once, for every task and the run's page", async ([, schema, sent]) => {
  const seen: unknown[] = [];
  start([readers(schema, seen)]);
  const run = await trigger("r", sent);
  const { params } = await run.finish();
  expect(seen).toEqual([seen[0], seen[0], seen[0], seen[0]]);
  expect(seen[0]).not.toEqual(sent ?? {});
  expect(params).toEqual(JSON.parse(JSON.stringify(seen[0])));
});

test("a transform sees the one default, and is applied once", async () => {
  const seen: unknown[] = [];
  const schema = z.object({ id: z.string().default(random), euros: z.number() });
  start([
    readers(
      schema.transform(({ id, euros }) => [id, euros * 100]),
      seen,
    ),
  ]);
  const { params } = await (await trigger("r", { euros: 2 })).finish();
  expect(seen).toEqual(Array.from({ length: 4 }, () => [(params as { id: string }).id, 200]));
});

test("a deploy changes no default of a run, and one that it adds is filled in once", async () => {
  const seen: any[] = [];
  start([readers(z.object({ limit: z.number().default(10) }), seen)]);
  const run = await trigger();
  await kit.deploy({
    dags: [readers(z.object({ limit: z.number().default(20), id: z.string().default(random) }), seen)],
  });
  const { params } = await run.finish();
  expect(params).toEqual({ limit: 10, id: expect.any(String) });
  expect(seen).toEqual([{ limit: 10 }, params, params, params]);
});

test("each scheduled run has defaults of its own", async () => {
  const seen: any[] = [];
  start([readers(z.object({ id: z.string().default(random) }), seen, { schedule: "0 6 * * *" })]);
  await kit.advance("2d");
  expect([...Map.groupBy(seen, ({ id }) => id).values()].map((group) => group.length)).toEqual([4, 4]);
});

test("a trigger that is repeated is the same run, though its default would now differ", async () => {
  start([readers(z.object({ id: z.string().default(random), a: z.number(), b: z.number() }), [])]);
  const { params } = await (await trigger("r", { a: 1, b: 2 })).get();
  for (const again of [{ b: 2, a: 1 }, params])
    expect((await (await trigger("r", again)).get()).params).toEqual(params);
  await expect(trigger("r", { a: 1, b: 3 })).rejects.toThrow(/other params/);
});

test("params that their defaults make too large are refused", async () => {
  start([readers(z.array(z.object({ text: z.string().default("x".repeat(1_000)) })), [])]);
  await expect(
    trigger(
      "r",
      Array.from({ length: 2_000 }, () => ({})),
    ),
  ).rejects.toThrow(/With its defaults.*too large/);
});

test("a run id with another logical date is a conflict, and with the same date or none a repeat", async () => {
  start([readers(z.object({}), [])]);
  const on = (logicalDate?: string) => kit.trigger("flow", { runId: "r", logicalDate });
  await on("2026-12-01");
  await expect(on("2026-12-02")).rejects.toThrow('already has a run "r" with the logical date 2026-12-01T00:00:00');
  await on("2026-12-01T01:00:00+01:00");
  await on();
  expect(await kit.runs("flow")).toMatchObject([{ logicalDate: "2026-12-01T00:00:00.000Z" }]);
});

const dated = z.object({ name: z.string(), at: z.date().default(movingDate) });

test.for<[string, z.ZodType]>([
  ["changes a field that was sent", dated.transform(({ name, at }) => ({ name: `${name}-${+at}` }))],
  [
    "changes its argument",
    dated.transform((params) => Object.assign(params, { name: `${params.name}-${+params.at}` })),
  ],
  ["gives a list", dated.transform(({ name, at }) => [name, at])],
  ["gives a text", dated.transform(({ at }) => at.toISOString())],
  ["is piped on", dated.transform(({ at }) => ({ name: +at })).pipe(z.object({ name: z.number() }))],
  ["follows a preprocess", z.preprocess((value) => value, dated).transform(({ at }) => ({ name: +at }))],
  ["drops the field for a default to fill", z.preprocess(() => ({}), z.object({ name: z.string().default(random) }))],
  [
    "stands in for a default",
    z.object({
      name: z.string(),
      id: z
        .string()
        .optional()
        .transform((id) => id ?? random()),
    }),
  ],
])("a default that cannot be input is one value under a transform that %s", async ([, schema]) => {
  const seen: unknown[] = [];
  start([readers(schema, seen)]);
  expect((await (await trigger("r", { name: "report" })).finish()).state).toBe("success");
  expect(seen).toEqual([seen[0], seen[0], seen[0], seen[0]]);
});

test("a default that can be neither input nor stored works while it stays the same", async () => {
  const seen: unknown[] = [];
  const schema = z.object({ tags: z.set(z.string()).default(new Set(["a"])), most: z.bigint().default(5n) });
  start([readers(schema, seen)]);
  await (await trigger()).finish();
  expect(seen).toEqual(Array.from({ length: 4 }, () => ({ tags: new Set(["a"]), most: 5n })));
});

test("one that changes at once is refused, and one that changes later fails the task", async () => {
  const fault = /params\.id comes from a default that changes.*prefault/;
  start([readers(z.object({ id: z.bigint().default(() => BigInt(++ticks)) }), [])]);
  await expect(trigger()).rejects.toThrow(fault);

  const seen: unknown[] = [];
  start([readers(z.object({ id: z.bigint().default(() => BigInt(+kit.now)) }), seen)]);
  const run = await trigger();
  expect((await run.finish()).state).toBe("failed");
  expect((await run.task("second")).error?.message).toMatch(fault);
  expect(seen).toHaveLength(1);
});

test("a task does not get a kept default that its type now rules out", async () => {
  start([readers(z.object({ at: z.date().default(movingDate) }), [])]);
  const run = await trigger();
  await kit.deploy({ dags: [readers(z.object({ at: z.number().default(1) }), [])] });
  await run.finish();
  expect((await run.task("second")).error?.message).toMatch(/params\.at has a default of another type/);
});

test("a partial record gains no keys", async () => {
  start([readers(z.partialRecord(z.enum(["a", "b"]), z.string().default(random)), [])]);
  expect((await (await trigger("r", { a: "x" })).finish()).params).toEqual({ a: "x" });
});
