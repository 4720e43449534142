import { readFile } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { parseExactJson } from "../../../engine/kernel/values/exact-numbers.ts";

async function decode(bytes: Uint8Array, source: string): Promise<string> {
  const { getBOMEncoding } = await import("@exodus/bytes/encoding-lite.js");
  try {
    return new TextDecoder(getBOMEncoding(bytes) ?? "utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new Error(`${source} is not UTF-8 text. Save it as UTF-8, or as UTF-16 with a byte order mark.`);
  }
}

function parseJson(text: string, source: string): unknown {
  if (text.trim() === "") throw new Error(`${source} is empty. It must hold JSON, such as {"region":"eu"}.`);
  if (text.includes("\0")) throw new Error(`${source} holds NUL characters, as UTF-16 does. Save it as UTF-8.`);
  return parseExactJson(text, `${source} is not valid JSON`, "refuse");
}

/** The text of a file, or of standard input for "-". */
async function readText(file: string, source: string): Promise<string> {
  const bytes = await (file === "-" ? buffer(process.stdin) : readFile(file)).catch((error: Error) => {
    throw new Error(`Cannot read ${source}: ${error.message}`);
  });
  return decode(bytes, source);
}

/** The JSON value given by `option` itself or by its "-file" twin. Undefined when there is neither. */
export async function readJson(option: string, inline: string | undefined, file: string | undefined): Promise<unknown> {
  if (inline === "-") return readJson(option, undefined, inline);
  if (inline !== undefined) return parseJson(inline, `The value of ${option}`);
  if (file === undefined) return undefined;
  const source = file === "-" ? "Standard input" : file;
  return parseJson(await readText(file, source), source);
}
