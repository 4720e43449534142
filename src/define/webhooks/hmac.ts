// Web Crypto only, so that the CLI signs with the same code that the Worker checks with.
const encoder = new TextEncoder();

export const toBytes = (data: string | Uint8Array): Uint8Array<ArrayBuffer> =>
  typeof data === "string" ? (encoder.encode(data) as Uint8Array<ArrayBuffer>) : (data as Uint8Array<ArrayBuffer>);

export const toHex = (bytes: Uint8Array): string =>
  Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");

export const sha256Hex = async (data: string | Uint8Array): Promise<string> =>
  toHex(new Uint8Array(await crypto.subtle.digest("SHA-256", toBytes(data))));

/** HMAC-SHA256 of `prefix` followed by `body`. */
export async function hmac(secret: Uint8Array, prefix: string, body: Uint8Array): Promise<Uint8Array> {
  const key = await crypto.subtle.importKey("raw", toBytes(secret), { name: "HMAC", hash: "SHA-256" }, false, ["sign"]);
  const head = encoder.encode(prefix);
  const content = new Uint8Array(head.length + body.length);
  content.set(head);
  content.set(body, head.length);
  return new Uint8Array(await crypto.subtle.sign("HMAC", key, content));
}
