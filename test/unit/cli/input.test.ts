import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readJson } from "../../../src/cli/commands/shared/input.ts";
import { scratchFolder } from "../../support/command.ts";

const value = { city: "Zürich 東京", count: 2 };
const text = JSON.stringify(value, null, 2);

function fromFile(contents: string | Uint8Array) {
  const file = join(scratchFolder(), "params.json");
  writeFileSync(file, contents);
  return readJson("--params", undefined, file);
}

test.for([
  ["UTF-8", text],
  ["UTF-8 with a byte order mark", `\ufeff${text}`],
  ["Windows line ends", `${text.replaceAll("\n", "\r\n")}\r\n`],
  ["UTF-16 LE, as PowerShell writes it", Buffer.from(`\ufeff${text}`, "utf16le")],
  ["UTF-16 BE", Buffer.from(`\ufeff${text}`, "utf16le").swap16()],
] as const)("reads %s", async ([, contents]) => {
  expect(await fromFile(contents)).toEqual(value);
});

test.for([
  ["Latin-1", Buffer.from('{"city":"Zürich"}', "latin1"), /params\.json is not UTF-8/],
  ["UTF-16 with no mark", Buffer.from('{"a":1}', "utf16le"), /Save it as UTF-8/],
  ["an empty file", "\n", /is empty/],
  ["a trailing comma", '{\n"a": 1,\n}', /not valid JSON.*line 3/],
  ["an id that would be rounded", '{"id":9007199254740993}', /9007199254740993 is too large/],
  ["a number beyond a float", '{"id":1e999}', /1e999 is too large/],
] as const)("refuses %s, and says why", async ([, contents, message]) => {
  await expect(fromFile(contents)).rejects.toThrow(message);
});

test("names a file that is not there", async () => {
  await expect(readJson("--params", undefined, "nowhere.json")).rejects.toThrow("Cannot read nowhere.json");
});

test("tells no value from null", async () => {
  expect(await readJson("--params", undefined, undefined)).toBeUndefined();
  expect(await readJson("--params", "null", undefined)).toBeNull();
});
