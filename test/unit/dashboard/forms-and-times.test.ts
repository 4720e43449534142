import { expect, test } from "vitest";
import { parseLabels } from "../../../src/dashboard/forms/labels.ts";
import {
  axisTicks,
  formatRelative,
  formatSpan,
  formatTime,
  withLocalTimes,
} from "../../../src/dashboard/format/time.ts";
import { controlToShow, fromText, schemaFields } from "../../../src/dashboard/forms/schema.ts";

test("each control keeps its type, and a blank is no value", () => {
  expect([fromText("text", " 007"), fromText("number", " 0"), fromText("choice", '"1"')]).toEqual([" 007", 0, "1"]);
  expect([fromText("text", ""), fromText("number", " "), fromText("json", " ")]).toEqual([
    undefined,
    undefined,
    undefined,
  ]);
});

test("pasted JSON may start with a BOM, and what would change on the way is refused", () => {
  expect(fromText("json", '\uFEFF{"zip": "1"}\r\n')).toEqual({ zip: "1" });
  expect(() => fromText("json", "[1,")).toThrow("not valid JSON");
  expect(() => fromText("json", "[820982911946154508]")).toThrow("820982911946154508 is too large");
  expect(() => fromText("number", "1,5")).toThrow("not a number");
  expect(() => fromText("number", "1e999")).toThrow("too large");
});

test("a reference or a nullable type gets the usual control, and a value of another type is shown as JSON", () => {
  const fields = schemaFields({
    $defs: { zip: { type: "string" }, loop: { $ref: "#/$defs/loop" } },
    properties: {
      zip: { anyOf: [{ $ref: "#/$defs/zip" }, { type: "null" }] },
      count: { type: ["integer", "null"] },
      either: { anyOf: [{ type: "string" }, { type: "number" }] },
      loop: { $ref: "#/$defs/loop" },
    },
    required: ["zip"],
  });
  expect(fields.map(({ control }) => control)).toEqual(["text", "number", "json", "json"]);
  expect(fields.map(({ blank }) => blank)).toEqual([null, undefined, undefined, undefined]);
  expect(controlToShow(fields[0]!, 7)).toBe("json");
});

test.for([
  [0, "0ms"],
  [1450, "1.4s"],
  [59_999, "59s"],
  [61_000, "1m 1s"],
  [3_600_000, "1h"],
  [90_061_000, "1d 1h"],
] as const)("%i ms is %s", ([ms, text]) => expect(formatSpan(ms)).toBe(text));

test("the future is exact, for a countdown, and the past is rough", () => {
  const time = "2027-01-01T00:00:00Z";
  expect(formatRelative(time, Date.parse(time) - 252_500)).toBe("in 4m 12s");
  expect(formatRelative(time, Date.parse(time) + 252_500)).toBe("4m ago");
});

test("an axis has a few round ticks at any scale", () => {
  expect(axisTicks(14_000, 6)).toEqual([0, 5000, 10_000]);
  expect(axisTicks(0, 6)).toEqual([0]);
  expect(axisTicks(400 * 86_400_000, 6)).toHaveLength(6);
});

test("times inside a reason are put in the viewer's zone, and what only looks like one is left", () => {
  const [time, nonsense] = ["2027-01-02T15:57:12.549Z", "2027-99-99T99:99:99.000Z"];
  expect(withLocalTimes(`since ${time}, not ${nonsense}`)).toBe(`since ${formatTime(time)}, not ${nonsense}`);
});

test("labels are read one on each line, and none is dropped in silence", () => {
  expect(parseLabels(" a : 1 \r\n\nurl:https://a.test\nempty:")).toEqual({ a: "1", url: "https://a.test", empty: "" });
  expect(Object.keys(parseLabels("__proto__:x"))).toEqual(["__proto__"]);
  for (const line of ["acme", ":acme"]) expect(() => parseLabels(line)).toThrow("is no label");
});
