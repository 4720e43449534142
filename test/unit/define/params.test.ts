import { expect, test } from "vitest";
import { z } from "zod";
import { dag } from "../../../src/define/dag/dag.ts";
import { checkTaskEvent, checkParams, parseParams } from "../../../src/define/params/check.ts";

const withParams = (params) => dag("d", { params }).definition;
const check = (schema, value, strict = true) => checkParams(withParams(schema), value, { strict });
const region = z.object({ region: z.string().default("eu") });

test("params are stored as sent and parsed for the task", () => {
  const schema = region.extend({ day: z.coerce.date() });
  const json = check(schema, { day: new Date(0) });
  expect(json).toBe('{"day":"1970-01-01T00:00:00.000Z"}');
  expect(parseParams(withParams(schema), json)).toEqual({ region: "eu", day: new Date(0) });
  expect(check(region, undefined)).toBe("{}");
  expect(check(undefined, [1])).toBe("[1]");
});

test.each([
  [region, { regoin: "us" }, "regoin"],
  [z.object({ to: z.array(region).optional() }), { to: [{}, { regoin: "us" }] }, "to[1].regoin"],
  [
    z.record(
      z.string(),
      z.lazy(() => region),
    ),
    { a: { regoin: "us" } },
    "a.regoin",
  ],
  [z.tuple([region]), [{ regoin: "us" }], "[0].regoin"],
  [z.union([z.object({ id: z.int() }), region]), { regoin: "us" }, "regoin"],
  [region.and(z.object({ id: z.int() })), { id: 1, regoin: "us" }, "regoin"],
  [region.transform((given) => given.region), { regoin: "us" }, "regoin"],
])("a key that the schema would drop is refused (%#)", (schema, value, path) => {
  expect(() => check(schema, value)).toThrow(`unknown key "${path}". Did you mean "region"?`);
  expect(check(schema, value, false)).toBe(JSON.stringify(value));
});

test.each([
  [z.looseObject({}), { any: 1 }],
  [region.transform((given) => ({ renamed: given.region })), { region: "us" }],
  [region.and(z.object({ id: z.int() })), { id: 1, region: "us" }],
  [z.object({ free: z.unknown() }), { free: { any: 1 } }],
])("a key that the schema uses is taken (%#)", (schema, value) => {
  expect(check(schema, value)).toBe(JSON.stringify(value));
});

test("a refusal names the DAG and the first few faults", () => {
  expect(() => check(region, { region: 3 })).toThrow(/^Invalid params for DAG "d": region: .*expected string/);
  expect(() => check(z.array(z.string()), Array(1_000).fill(1))).toThrow("and 995 more");
  expect(() =>
    check(
      z.object({}).refine(async () => true),
      {},
    ),
  ).toThrow(expect.objectContaining({ kind: "invalid" }));
});

test("an event is stored as its schema parsed it", () => {
  const orders = dag("orders");
  orders.waitForEvent("ok", { timeout: "1d", schema: z.object({ approved: z.boolean(), by: z.string().default("") }) });
  const task = orders.definition.tasks.get("ok");
  expect(checkTaskEvent(task, { approved: true })).toBe('{"approved":true,"by":""}');
  expect(() => checkTaskEvent(task, {})).toThrow('Invalid event for task "ok": approved');
});
