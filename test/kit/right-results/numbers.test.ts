import { dag, signWebhook } from "bide";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { parseExactJson } from "../../../src/engine/kernel/values/exact-numbers.ts";
import { kit, start } from "../features/support.ts";

const secret = "whsec_c2VjcmV0LWZvci10aGUtdGVzdHM=";

function startHook(scheme: "standard" | "github" | "stripe" | "custom") {
  const check = scheme === "custom" ? { scheme, verify: () => true } : { scheme, secret: () => secret };
  const flow = dag("flow", { webhook: { ...check, key: ({ body }: any) => body.id } });
  flow.task("echo", { run: ({ params }) => params });
  start([flow]);
  return async (body: string) => {
    const headers = scheme === "custom" ? {} : await signWebhook(scheme, { secret, body, nowMs: +kit.now });
    return (await kit.webhook(flow, { body, headers }))!;
  };
}

const KEPT = [
  "9007199254740991",
  "-9007199254740991",
  "0.1",
  "0.10000000000000001",
  "0.1000000000000000055511151231257827",
  "1125899906842624.2",
  "19.990000000000000000",
  "6.02214076e23",
  "1.2345678901234568E+17",
  "1e300",
  "4.9e-324",
  "0e999",
];

const CHANGED = [
  ["820982911946154508", "820982911946154508"],
  ["-820982911946154508", "-820982911946154508"],
  ["9007199254740993", "9007199254740993"],
  ["9007199254740993.0", "9007199254740993"],
  ["8.20982911946154508e17", "820982911946154508"],
  ["1152921504606846976", "1152921504606846976"],
  ["9".repeat(400), "9".repeat(400)],
  ["0.12345678901234567890123", "0.12345678901234567890123"],
  ["999999999999999.99", "999999999999999.99"],
  ["1e400", "1e400"],
  ["-1e-400", "-1e-400"],
];

test.each(["standard", "github", "stripe", "custom"] as const)("a long id in a %s webhook is text", async (scheme) => {
  const run = await startHook(scheme)('{"id":820982911946154508,"lines":[{"id":866550311766439020,"count":2}]}');
  expect((await run.task("echo")).output).toEqual({
    id: "820982911946154508",
    lines: [{ id: "866550311766439020", count: 2 }],
  });
  expect((await run.get()).key).toBe("820982911946154508");
});

test("so it is in GitHub's form body", async () => {
  const run = await startHook("github")(`payload=${encodeURIComponent('{"id":820982911946154508}')}`);
  expect((await run.task("echo")).output).toEqual({ id: "820982911946154508" });
});

test("Stripe events are told apart by a numeric id, long or short", async () => {
  const deliver = startHook("stripe");
  for (const id of ["820982911946154508", "820982911946154509", "7"]) {
    for (const attempt of [1, 2]) await deliver(`{"id":${id},"attempt":${attempt}}`);
  }
  expect(await kit.runs("flow")).toHaveLength(3);
});

test.each(KEPT)("%s stays a number", async (source) => {
  const run = await startHook("custom")(`{"n":${source}}`);
  expect((await run.task("echo")).output).toEqual({ n: Number(source) });
  expect(parseExactJson(source, "Not JSON", "refuse")).toBe(Number(source));
});

test.each(CHANGED)("%s is text in a webhook, and refused where the sender can be asked", async (source, text) => {
  const run = await startHook("custom")(`{"n":${source},"quoted":"${source}"}`);
  expect((await run.task("echo")).output).toEqual({ n: text, quoted: source });
  expect(() => parseExactJson(`[${source}]`, "Not JSON", "refuse")).toThrow("Send it as a string");
});

test("an id that a double happens to hold has the same type as its neighbours", () => {
  const ids = ["9007199254740992", "9007199254740994", "820982911946154500"];
  expect(parseExactJson(`[${ids.join()}]`, "Not JSON", "quote")).toEqual(ids);
});

test("every double is accepted as programs print it", async () => {
  const readsBack = fc.property(fc.double({ noNaN: true, noDefaultInfinity: true }), (value) => {
    for (const text of [JSON.stringify(value), value.toExponential(16), value.toExponential(19)]) {
      expect(parseExactJson(text, "Not JSON", "refuse")).toBe(Number(text));
    }
  });
  await fc.assert(readsBack, { seed: 1, numRuns: 2_000 });
});

test("postEvent reads numbers as the event URL does", async () => {
  const flow = dag("flow");
  flow.task("ask", { run: ({ eventUrl }) => eventUrl("answer") });
  flow.waitForEvent("answer", { timeout: "1d" });
  const run = await start([flow]).trigger(flow);
  await kit.postEvent((await run.task("ask")).output as string, { id: 2 ** 53, count: 2 });
  expect((await run.task("answer")).output).toEqual({ id: "9007199254740992", count: 2 });
});
