import { expect, test } from "vitest";
import {
  axisTicks,
  formatRelative,
  formatSpan,
  formatTime,
  withLocalTimes,
} from "../../../src/dashboard/format/time.ts";
import { readValue } from "../../../src/dashboard/forms/read-form.ts";

const schema = {
  properties: {
    zip: { type: "string" },
    count: { type: "integer" },
    dry: { type: "boolean" },
    level: { enum: [1, "1"] },
    ids: { type: "array" },
  },
};

function read(fields: Record<string, string>) {
  const form = new FormData();
  for (const [name, text] of Object.entries(fields)) form.set(name === "json" ? name : `field:${name}`, text);
  return readValue(form, schema);
}

test("each field keeps the type of its schema", () => {
  const fields = { zip: "007", count: "0", dry: "false", level: '"1"', ids: "[1, 2]" };
  expect(read(fields)).toEqual({ zip: "007", count: 0, dry: false, level: "1", ids: [1, 2] });
});

test("a blank field is left out, so its default applies", () => {
  expect(read({ zip: "", count: "", dry: "", ids: " " })).toStrictEqual({});
});

test("pasted JSON may start with a BOM, and broken JSON names its field", () => {
  expect(read({ json: '\uFEFF{"zip": "1"}\r\n' })).toEqual({ zip: "1" });
  expect(() => read({ ids: "[1," })).toThrow('"ids" is not valid JSON');
  expect(() => read({ ids: "[820982911946154508]" })).toThrow("820982911946154508 is too large");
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
