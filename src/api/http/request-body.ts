import type { Context } from "hono";
import { bodyLimit } from "hono/body-limit";
import { type InexactNumbers, parseExactJson } from "../../engine/kernel/values/exact-numbers.ts";
import { Refusal } from "../../engine/kernel/refusal.ts";

// Fatal, so that text in another encoding is refused and not stored with its letters replaced.
const utf8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: false });

const tooLarge = (size: string, maxBytes: number): Refusal =>
  new Refusal("too_large", `The body is ${size} bytes, and the limit here is ${maxBytes}.`);

export async function readBytes(c: Context, maxBytes: number): Promise<ArrayBuffer> {
  const declared = c.req.header("content-length");
  if (declared === undefined) {
    const onError = (): never => {
      throw tooLarge(`over ${maxBytes}`, maxBytes);
    };
    await bodyLimit({ maxSize: maxBytes, onError })(c, () => Promise.resolve());
  } else if (Number(declared) > maxBytes) {
    throw tooLarge(declared, maxBytes);
  }
  return c.req.raw.arrayBuffer();
}

function decode(bytes: ArrayBuffer): string {
  try {
    return utf8.decode(bytes);
  } catch {
    throw new Refusal("invalid", "The body is not UTF-8 text. Save it as UTF-8, not as UTF-16 or a Windows code page.");
  }
}

/** Undefined for an empty body. The content type is not asked for, since `curl -d` calls everything a form. */
export async function readJson(c: Context, maxBytes: number, inexact: InexactNumbers): Promise<unknown> {
  const text = decode(await readBytes(c, maxBytes));
  return text.trim() === "" ? undefined : parseExactJson(text, "The body is not JSON", inexact);
}
