import { readFile } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { type InexactNumbers, parseExactJson } from "../../../engine/kernel/values/exact-numbers.ts";

interface Given {
  text: string;
  source: string;
}

async function decode(bytes: Uint8Array, source: string): Promise<string> {
  const { getBOMEncoding } = await import("@exodus/bytes/encoding-lite.js");
  try {
    return new TextDecoder(getBOMEncoding(bytes) ?? "utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new Error(`${source} is not UTF-8 text. Save it as UTF-8, or as UTF-16 with a byte order mark.`);
  }
}

function parseJson({ text, source }: Given, inexact: InexactNumbers): unknown {
  if (text.trim() === "") throw new Error(`${source} is empty. It must hold JSON, such as {"region":"eu"}.`);
  if (text.includes("\0")) throw new Error(`${source} holds NUL characters, as UTF-16 does. Save it as UTF-8.`);
  return parseExactJson(text, `${source} is not valid JSON`, inexact);
}

/** The text of a file, or of standard input for "-". */
async function readText(file: string, source: string): Promise<string> {
  const bytes = await (file === "-" ? buffer(process.stdin) : readFile(file)).catch((error: Error) => {
    throw new Error(`Cannot read ${source}: ${error.message}`);
  });
  return decode(bytes, source);
}

async function readGiven(
  option: string,
  inline: string | undefined,
  file: string | undefined,
): Promise<Given | undefined> {
  if (inline === "-") return readGiven(option, undefined, inline);
  if (inline !== undefined) return { text: inline, source: `The value of ${option}` };
  if (file === undefined) return undefined;
  const source = file === "-" ? "Standard input" : file;
  return { text: await readText(file, source), source };
}

/** The JSON value given by `option` itself or by its "-file" twin. Undefined when there is neither. */
export async function readJson(option: string, inline: string | undefined, file: string | undefined): Promise<unknown> {
  const given = await readGiven(option, inline, file);
  return given && parseJson(given, "refuse");
}

/** The same as it was written, with any long number, once it is known to be JSON. */
export async function readJsonText(
  option: string,
  inline: string | undefined,
  file: string | undefined,
): Promise<string | undefined> {
  const given = await readGiven(option, inline, file);
  if (given) parseJson(given, "quote");
  return given?.text;
}
