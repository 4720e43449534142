import { readFile } from "node:fs/promises";
import { buffer } from "node:stream/consumers";

async function decode(bytes: Uint8Array, source: string): Promise<string> {
  const { getBOMEncoding } = await import("@exodus/bytes/encoding-lite.js");
  try {
    return new TextDecoder(getBOMEncoding(bytes) ?? "utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new Error(`${source} is not UTF-8 text. Save it as UTF-8, or as UTF-16 with a byte order mark.`);
  }
}

/** JSON.parse would round a long id to the nearest float, and the run would go on with the wrong one. */
function refuseInexactNumber(_key: string, value: unknown, { source = "" }: { source?: string } = {}): unknown {
  if (typeof value !== "number") return value;
  if (!Number.isFinite(value) || (Math.abs(value) > Number.MAX_SAFE_INTEGER && !/e/i.test(source))) {
    throw new RangeError(`the number ${source} is too large to carry exactly. Put it in quotes`);
  }
  return value;
}

function parseJson(text: string, source: string): unknown {
  if (text.trim() === "") throw new Error(`${source} is empty. It must hold JSON, such as {"region":"eu"}.`);
  if (text.includes("\0")) throw new Error(`${source} holds NUL characters, as UTF-16 does. Save it as UTF-8.`);
  try {
    return JSON.parse(text, refuseInexactNumber);
  } catch (error) {
    throw new Error(`${source} is not valid JSON: ${(error as Error).message.replace(/\s+/g, " ")}.`, { cause: error });
  }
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
