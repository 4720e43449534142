import { formatDuration } from "../../engine/kernel/time/duration.ts";
import { Refusal } from "../../engine/kernel/refusal.ts";
import { isSameSecret } from "../../engine/kernel/secrets/same-secret.ts";
import type { WebhookRequest } from "./types.ts";
import { type SignatureScheme, schemes } from "./schemes.ts";

export type SecretSource = (env: Cloudflare.Env) => string | undefined | readonly (string | undefined)[];

/** `id` is set if the headers carry a signed one. */
export interface Verdict {
  refused?: string;
  id?: string;
}

export const secretsIn = (env: Cloudflare.Env, secretsOf: SecretSource): string[] =>
  [secretsOf(env)].flat().flatMap((secret) => (typeof secret === "string" && secret.trim()) || []);

export async function verifySignature(
  schemeName: SignatureScheme,
  secretsOf: SecretSource,
  toleranceMs: number,
  { body, headers, env, nowMs }: WebhookRequest,
): Promise<Verdict> {
  const secrets = secretsIn(env, secretsOf);
  if (secrets.length === 0) {
    return {
      refused: "This webhook's secret is not set, so it refuses everything. Set it with `wrangler secret put`.",
    };
  }
  const scheme = schemes[schemeName];
  const nameOf = (name: string): string => scheme.nameIn?.(headers, name) ?? name;
  const missing = scheme.requiredHeaders.map(nameOf).find((name) => !headers.get(name));
  if (missing) return { refused: `The ${missing} header is missing.` };

  const { signatures, ...stamp } = scheme.read((name) => headers.get(nameOf(name)) ?? "");
  if (stamp.timestamp !== undefined) {
    if (!/^\d{1,15}$/.test(stamp.timestamp)) return { refused: "The signed timestamp is not a number of seconds." };
    if (Math.abs(nowMs - Number(stamp.timestamp) * 1000) > toleranceMs) {
      return { refused: `The signed timestamp is more than ${formatDuration(toleranceMs)} from now.` };
    }
  }

  let refused = "The signature does not match the body.";
  for (const secret of secrets) {
    try {
      const expected = await scheme.sign(secret, stamp, body);
      if (signatures.some((given) => isSameSecret(expected, given))) return { id: stamp.id };
    } catch (error) {
      // One malformed secret must not shut out the other during a rotation.
      if (!(error instanceof Refusal)) throw error;
      refused = error.message;
    }
  }
  return { refused };
}
