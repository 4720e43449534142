// Cloudflare Access. Its header can be forged on any route that Access does not cover, so the JWT is verified.
import { HTTPException } from "hono/http-exception";
import { createRemoteJWKSet, errors, type JWTPayload, jwtVerify, type JWTVerifyGetKey } from "jose";
import type { Identity } from "../../contract/routes/session.ts";
import { perEnv, readVariable } from "../../operations/deployment/variables.ts";
import { Unavailable } from "../../operations/service.ts";

const ACCESS_DOMAIN = ".cloudflareaccess.com";

interface Access {
  issuer: string;
  audience: string;
  keys: JWTVerifyGetKey;
  /** Addresses, "@domain" and service tokens' client ids, in lower case, or "*". */
  operators: string[];
}

/** Tells keys that cannot be fetched from a JWT that names none of them. */
function teamKeys(issuer: string): JWTVerifyGetKey {
  const keys = createRemoteJWKSet(new URL("/cdn-cgi/access/certs", issuer));
  return (header, jwt) =>
    keys(header, jwt).catch((cause: unknown) => {
      if (cause instanceof errors.JWKSNoMatchingKey || cause instanceof errors.JWKSMultipleMatchingKeys) throw cause;
      throw new Unavailable("Cloudflare Access did not give its keys. Check BIDE_ACCESS_TEAM.", { cause });
    });
}

export const accessOf = perEnv((env): Access | undefined => {
  const team = readVariable(env, "BIDE_ACCESS_TEAM")?.toLowerCase();
  const audience = readVariable(env, "BIDE_ACCESS_AUD");
  if (!team || !audience) return undefined;
  const issuer = `https://${team.replace(/^https:\/\/|\/$/g, "").replace(ACCESS_DOMAIN, "")}${ACCESS_DOMAIN}`;
  const operators =
    readVariable(env, "BIDE_ACCESS_OPERATORS")
      ?.toLowerCase()
      .match(/[^\s,;]+/g) ?? [];
  return { issuer, audience, keys: teamKeys(issuer), operators };
});

async function verify(jwt: string, { keys, issuer, audience }: Access): Promise<JWTPayload> {
  try {
    return (await jwtVerify(jwt, keys, { issuer, audience, algorithms: ["RS256"], requiredClaims: ["exp"] })).payload;
  } catch (error) {
    if (!(error instanceof errors.JOSEError)) throw error;
    throw new HTTPException(401, { message: `The JWT from Cloudflare Access is not valid: ${error.message}.` });
  }
}

/** Whoever Access lets in is a viewer, unless BIDE_ACCESS_OPERATORS names them. */
export async function accessIdentity(jwt: string, access: Access): Promise<Identity> {
  const claims = await verify(jwt, access);
  const name = claims.email ?? claims.common_name;
  if (typeof name !== "string")
    throw new HTTPException(401, { message: "The JWT from Cloudflare Access names nobody." });
  const actor = name.toLowerCase();
  const isOperator = access.operators.some(
    (entry) => entry === "*" || entry === actor || (entry.startsWith("@") && actor.endsWith(entry)),
  );
  return { actor, role: isOperator ? "operator" : "viewer", via: "access" };
}
