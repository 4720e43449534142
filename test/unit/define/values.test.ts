import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { formatDuration, parseDuration } from "../../../src/engine/kernel/time/duration.ts";
import { byteLength, encodeJson } from "../../../src/engine/kernel/values/json.ts";
import { limits } from "../../../src/contract/limits.ts";
import { createMask } from "../../../src/engine/kernel/secrets/mask.ts";

describe("durations", () => {
  test.each([
    ["250ms", 250],
    ["1h30m", 5_400_000],
    [" 1H 30m ", 5_400_000],
    ["1.5s", 1_500],
    ["2w", 1_209_600_000],
    ["0s", 0],
  ])("%j is %d ms", (text, ms) => expect(parseDuration(text)).toBe(ms));

  test.each([
    ["30", "has no unit"],
    ["-3s", "not a duration"],
    ["1h30", "not a duration"],
    ["", "not a duration"],
    ["1month", "not a duration"],
    ["1M", "minutes or months"],
    ["99999d", "limit of 36500d"],
  ])("%j is refused", (text, cause) => expect(() => parseDuration(text)).toThrow(cause));

  test("what is formatted parses back", async () => {
    expect([14_400_000, 5_400_000, 250].map(formatDuration)).toEqual(["4h", "1h30m", "250ms"]);
    await fc.assert(
      fc.property(fc.nat(), (ms) => parseDuration(formatDuration(ms)) === ms),
      { seed: 1 },
    );
  });
});

describe("encodeJson", () => {
  const encode = (value) => encodeJson(value, "The output");
  const nested = (depth, wrap = (inner) => [inner]) => Array.from({ length: depth }).reduce(wrap, 1);
  const cycle = { list: [] };
  cycle.list.push(cycle);

  test("is JSON.stringify for all that JSON carries", async () => {
    await fc.assert(
      fc.property(fc.jsonValue(), (value) => encode(value) === JSON.stringify(value)),
      { seed: 1 },
    );
    class Row {
      at = new Date(0);
      gone = undefined;
    }
    expect(encode([new Row(), new URL("https://a.test/")])).toBe(
      '[{"at":"1970-01-01T00:00:00.000Z"},"https://a.test/"]',
    );
    expect(encode(undefined)).toBeUndefined();
  });

  test.each([
    [{ rows: [{ tags: new Set() }] }, "rows[0].tags is a Set"],
    [new Map(), "the value is a Map"],
    [{ "a b": 1n }, '["a b"] is a bigint'],
    [[1, NaN], "[1] is NaN"],
    [{ n: Infinity }, "n is Infinity"],
    [{ at: new Date("x") }, "at is an invalid Date"],
    [[Promise.resolve()], "[0] is a Promise. Await it"],
    [new Response(), "is a Response"],
    [{ cause: new Error("x") }, "cause is an Error"],
    [() => 1, "is a function"],
    [cycle, "list[0] is a cycle"],
  ])("names what would be lost (%#)", (value, cause) => expect(() => encode(value)).toThrow(cause));

  test("takes the limits and refuses one more", () => {
    expect(encode(nested(64))).toHaveLength(129);
    expect(() => encode(nested(65))).toThrow("limit of 64 levels");
    expect(encode("x".repeat(limits.valueBytes - 2))).toHaveLength(limits.valueBytes);
    expect(() => encode("é".repeat(limits.valueBytes / 2))).toThrow("1048578 bytes as JSON, and the limit is 1048576");
  });

  test("refuses shared parts that would expand without end", () => {
    expect(() => encode(nested(60, (inner) => [inner, inner]))).toThrow("too large");
  });

  test("byteLength counts UTF-8", async () => {
    await fc.assert(
      fc.property(fc.string({ unit: "grapheme" }), (text) => byteLength(text) === Buffer.byteLength(text)),
      { seed: 1 },
    );
  });
});

describe("createMask", () => {
  const secret = 'p@ss "wörd"/+?>>~~';
  const env = {
    KEY: `${secret}\n`,
    LONGER: `${secret}-and-more`,
    SHORT: "eu-west",
    REGION: "europe-west",
    BIDE_URL: "https://bide.test",
    BIDE_VIEWER_TOKENS: "first-token, second-token",
    DB: {},
  };
  const mask = createMask(env, ["REGION"]);

  test.each([
    secret,
    env.LONGER,
    encodeURIComponent(secret),
    new URLSearchParams({ s: secret }).toString().slice(2),
    JSON.stringify(secret).slice(1, -1),
    Buffer.from(secret).toString("base64"),
    Buffer.from(secret).toString("base64url"),
    "second-token",
  ])("hides %s", (form) => expect(mask(`a ${form} b ${form}`)).toBe("a *** b ***"));

  test.each(["u:", "us:", "use:"])("hides a secret inside Basic credentials after %s", (user) => {
    expect(mask(Buffer.from(user + secret).toString("base64"))).toMatch(/^.{3,6}\*\*\*.{0,3}$/);
  });

  test("leaves what is short or exempt", () => {
    expect(mask("eu-west europe-west https://bide.test")).toBe("eu-west europe-west https://bide.test");
  });
});
