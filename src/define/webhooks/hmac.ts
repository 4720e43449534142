// Web Crypto only, so that the CLI signs with the same code that the Worker checks with.
const encoder = new TextEncoder();

export const toBytes = (data: string | Uint8Array): Uint8Array<ArrayBuffer> =>
  typeof data === "string" ? (encoder.encode(data) as Uint8Array<ArrayBuffer>) : (data as Uint8Array<ArrayBuffer>);

export const toHex = (bytes: Uint8Array): string =>
  Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");

export const sha256Hex = async (data: string | Uint8Array): Promise<string> =>
  toHex(new Uint8Array(await crypto.subtle.digest("SHA-256", toBytes(data))));

type Key = Awaited<ReturnType<typeof crypto.subtle.importKey>>;

/** Secrets come from the Worker's variables, so there are few, and each key is made once. */
export function keyMaker(decode: (secret: string) => Uint8Array): (secret: string) => Promise<Key> {
  const keys = new Map<string, Key>();
  return async (secret) => {
    const algorithm = { name: "HMAC", hash: "SHA-256" };
    const key =
      keys.get(secret) ?? (await crypto.subtle.importKey("raw", toBytes(decode(secret)), algorithm, false, ["sign"]));
    keys.set(secret, key);
    return key;
  };
}

/** HMAC-SHA256 of `prefix` followed by `body`. */
export async function hmac(key: Key, prefix: string, body: Uint8Array): Promise<Uint8Array> {
  // GitHub signs the body alone, and a copy of it could take a fifth of the isolate's memory.
  if (prefix === "") return new Uint8Array(await crypto.subtle.sign("HMAC", key, toBytes(body)));
  const head = encoder.encode(prefix);
  const content = new Uint8Array(head.length + body.length);
  content.set(head);
  content.set(body, head.length);
  return new Uint8Array(await crypto.subtle.sign("HMAC", key, content));
}
