import * as fc from "fast-check";
import { expect, test } from "vitest";
import { harmless } from "../../../src/cli/terminal/harmless.ts";

test("spells out escapes, returns and reordering marks, and leaves other text alone", () => {
  expect(harmless("\u001b[2J\u009b1m\r\u202eé東\n")).toBe("\\u001b[2J\\u009b1m\\u000d\\u202eé東\\n");
  expect(harmless("a\nb", { keepLines: true })).toBe("a\nb");
});

test("JSON keeps its value, with no control character but its own line ends", async () => {
  const property = fc.property(fc.string({ unit: fc.nat(0xff).map((code) => String.fromCharCode(code)) }), (text) => {
    const printed = harmless(JSON.stringify({ text }, null, 2), { keepLines: true });
    expect(JSON.parse(printed)).toEqual({ text });
    expect(printed.replaceAll("\n", "")).not.toMatch(/\p{Cc}/u);
  });
  await fc.assert(property, { seed: 1 });
});
