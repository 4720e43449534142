// A lenient decoder replaces what it cannot read, and a run would go on with another name. Every body is read here.
import { Refusal } from "../refusal.ts";

const DECLARED = /;\s*charset="?([\w.:-]{1,40})/i;
/** Decoders take this for Windows-1252, but bytes beyond it could be in any encoding. */
const ASCII = /ascii/i;

function decodeAs(encoding: string, bytes: Uint8Array): string | undefined {
  try {
    return new TextDecoder(encoding, { fatal: true, ignoreBOM: false }).decode(bytes);
  } catch {
    return undefined;
  }
}

function declaredText(charset: string, bytes: Uint8Array): string | undefined {
  if (ASCII.test(charset)) return undefined;
  // JSON starts with a byte order mark or a character of ASCII, and either shows the order.
  const isBigEndian = /^utf-16$/i.test(charset) && (bytes[0] === 0xfe || bytes[0] === 0);
  return decodeAs(isBigEndian ? "utf-16be" : charset, bytes);
}

/** UTF-8 comes before the declared charset, because many clients declare Latin-1 whatever they send. */
export function bodyText(bytes: Uint8Array, contentType: string | null | undefined): string {
  const charset = DECLARED.exec(contentType ?? "")?.[1];
  const utf8 = decodeAs("utf-8", bytes);
  // UTF-16 can pass for UTF-8 with NUL characters.
  const text = charset && (utf8 === undefined || utf8.includes("\0")) ? (declaredText(charset, bytes) ?? utf8) : utf8;
  if (text !== undefined) return text;
  throw new Refusal(
    "invalid",
    "The body is not UTF-8 text. Send it as UTF-8, or name its true charset in Content-Type.",
  );
}

/** The value of a form's field, as it stands after the "=". */
export function formText(field: string): string {
  try {
    return decodeURIComponent(field.replaceAll("+", " "));
  } catch {
    throw new Refusal("invalid", "The form's percent escapes are not UTF-8 text. Send it as UTF-8.");
  }
}
