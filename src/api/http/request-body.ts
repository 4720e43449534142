import type { Context } from "hono";
import { bodyLimit } from "hono/body-limit";
import { bodyText } from "../../engine/kernel/values/body-text.ts";
import { type InexactNumbers, parseExactJson } from "../../engine/kernel/values/exact-numbers.ts";
import { Refusal } from "../../engine/kernel/refusal.ts";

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

/** Undefined for an empty body. The content type is not asked for, since `curl -d` calls everything a form. */
export async function readJson(c: Context, maxBytes: number, inexact: InexactNumbers): Promise<unknown> {
  const text = bodyText(new Uint8Array(await readBytes(c, maxBytes)), c.req.header("content-type"));
  return text.trim() === "" ? undefined : parseExactJson(text, "The body is not JSON", inexact);
}
