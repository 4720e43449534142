// Each sender's signature format, for checking and for signing.
import { Refusal } from "../../engine/kernel/refusal.ts";
import { hmac, keyMaker, toBytes, toHex } from "./hmac.ts";

export const schemeNames = ["standard", "github", "stripe"] as const;
export type SignatureScheme = (typeof schemeNames)[number];

/** What is signed besides the body, exactly as the headers spell it. */
interface Stamp {
  id?: string;
  timestamp?: string;
}

interface Scheme {
  requiredHeaders: string[];
  /** The name under which this delivery carries one of those. Default: the same. */
  nameIn?: (headers: Headers, name: string) => string;
  read: (header: (name: string) => string) => Stamp & { signatures: string[] };
  sign: (secret: string, stamp: Stamp, body: Uint8Array) => Promise<string>;
  write: (stamp: Required<Stamp>, signature: string) => Record<string, string>;
}

const valuesAfter = (prefix: string, entries: string[]): string[] =>
  entries.filter((entry) => entry.startsWith(prefix)).map((entry) => entry.slice(prefix.length));

function decodeStandardSecret(secret: string): Uint8Array {
  const base64 = secret.replace(/^whsec_/, "");
  if (!/^(?:[A-Za-z\d+/]{4})*(?:[A-Za-z\d+/]{4}|[A-Za-z\d+/]{3}=?|[A-Za-z\d+/]{2}(?:==)?)$/.test(base64)) {
    throw new Refusal("invalid", 'A Standard Webhooks secret must be base64, with or without "whsec_" before it.');
  }
  return Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
}

const standardKey = keyMaker(decodeStandardSecret);
const textKey = keyMaker(toBytes);

export const schemes: Record<SignatureScheme, Scheme> = {
  standard: {
    requiredHeaders: ["webhook-id", "webhook-timestamp", "webhook-signature"],
    // Svix, which sends for Clerk, Resend and others, signs in the same way under its own names.
    nameIn: (headers, name) =>
      headers.has("svix-signature") && !headers.has("webhook-signature") ? name.replace("webhook-", "svix-") : name,
    read: (header) => ({
      id: header("webhook-id"),
      timestamp: header("webhook-timestamp"),
      signatures: valuesAfter("v1,", header("webhook-signature").split(" ")),
    }),
    sign: async (secret, { id, timestamp }, body) =>
      btoa(String.fromCharCode(...(await hmac(await standardKey(secret), `${id}.${timestamp}.`, body)))),
    write: ({ id, timestamp }, signature) => ({
      "webhook-id": id,
      "webhook-timestamp": timestamp,
      "webhook-signature": `v1,${signature}`,
    }),
  },
  github: {
    requiredHeaders: ["x-hub-signature-256"],
    read: (header) => ({ signatures: valuesAfter("sha256=", [header("x-hub-signature-256").toLowerCase()]) }),
    sign: async (secret, _stamp, body) => toHex(await hmac(await textKey(secret), "", body)),
    write: ({ id }, signature) => ({ "x-github-delivery": id, "x-hub-signature-256": `sha256=${signature}` }),
  },
  stripe: {
    requiredHeaders: ["stripe-signature"],
    read: (header) => {
      const entries = header("stripe-signature")
        .split(",")
        .map((entry) => entry.trim());
      return { timestamp: valuesAfter("t=", entries)[0] ?? "", signatures: valuesAfter("v1=", entries) };
    },
    // Unlike Standard Webhooks, Stripe keys the HMAC with the secret's own text, "whsec_" included.
    sign: async (secret, { timestamp }, body) => toHex(await hmac(await textKey(secret), `${timestamp}.`, body)),
    write: ({ timestamp }, signature) => ({ "stripe-signature": `t=${timestamp},v1=${signature}` }),
  },
};

export interface WebhookToSign {
  secret: string;
  body: string | Uint8Array;
  /** Default: a random one. */
  id?: string;
  /** Default: now. */
  nowMs?: number;
}

/** The headers that the scheme's own sender would put on this body. */
export async function signWebhook(scheme: SignatureScheme, webhook: WebhookToSign): Promise<Record<string, string>> {
  const { secret, body, id = crypto.randomUUID(), nowMs = Date.now() } = webhook;
  const stamp = { id, timestamp: String(Math.floor(nowMs / 1000)) };
  return schemes[scheme].write(stamp, await schemes[scheme].sign(secret.trim(), stamp, toBytes(body)));
}
