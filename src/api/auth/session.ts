// The cookie is a JWT signed with the token that signed in, so a new token ends its sessions. D1 holds only the
// sessions that were signed out.
import { deleteCookie, getCookie, setCookie } from "hono/cookie";
import { HTTPException } from "hono/http-exception";
import type { CookieOptions } from "hono/utils/cookie";
import { decodeJwt, errors, jwtVerify, SignJWT } from "jose";
import { sha256Hex, toBytes } from "../../define/webhooks/hmac.ts";
import { ownDatabase } from "../../history/owner.ts";
import { hasSessionEnded, recordSessionEnd, type SessionKey } from "../../history/sessions.ts";
import { missingBindings } from "../../operations/deployment/bindings.ts";
import { type Token, tokensOf } from "../../operations/deployment/tokens.ts";
import { outageOf, type Service } from "../../operations/service.ts";
import type { ApiContext } from "../http/context.ts";

const COOKIE = "bide_session";
const LIFETIME_SECONDS = 7 * 86_400;

const cookieOptions = (c: ApiContext, basePath: string): CookieOptions => ({
  path: basePath || "/",
  httpOnly: true,
  sameSite: "Strict",
  secure: c.req.url.startsWith("https:"),
});

export async function startSession(c: ApiContext, basePath: string, token: Token): Promise<void> {
  const jwt = await new SignJWT({ sub: token.variable, jti: crypto.randomUUID() })
    .setProtectedHeader({ alg: "HS256" })
    .setExpirationTime(`${LIFETIME_SECONDS}s`)
    .sign(toBytes(token.secret));
  setCookie(c, COOKIE, jwt, { ...cookieOptions(c, basePath), maxAge: LIFETIME_SECONDS });
}

/** The session of the request's cookie, if that is authentic and in date. */
async function readCookie(c: ApiContext): Promise<{ token: Token; key: SessionKey } | undefined> {
  const jwt = getCookie(c, COOKIE);
  if (!jwt) return undefined;
  try {
    const claims = decodeJwt(jwt);
    const token = tokensOf(c.env).find(({ variable }) => variable === claims.sub);
    if (!token) return undefined;
    await jwtVerify(jwt, toBytes(token.secret), { algorithms: ["HS256"], requiredClaims: ["exp"] });
    // Known by its claims, since base64 can spell one signature in several ways.
    return { token, key: { expiresAtMs: (claims.exp ?? 0) * 1000, id: await sha256Hex(JSON.stringify(claims)) } };
  } catch (error) {
    if (error instanceof errors.JOSEError) return undefined;
    throw error;
  }
}

const sessionOutage = outageOf("The D1 database, which knows who has signed out,");

function askDatabase<Answer>(service: Service, query: (db: D1Database) => Promise<Answer>): Promise<Answer> {
  const missing = missingBindings(service.env);
  if (missing.length > 0) throw new HTTPException(503, { message: missing.join(" ") });
  return ownDatabase(service).then(query).catch(sessionOutage);
}

/** If D1 is down the cookie stays, or nobody could end the session that its copies still have. */
export async function endSession(c: ApiContext, service: Service): Promise<void> {
  const session = await readCookie(c);
  if (session) await askDatabase(service, (db) => recordSessionEnd(db, session.key));
  deleteCookie(c, COOKIE, cookieOptions(c, service.definitions.basePath));
}

/** The token behind the request's cookie, if that is still good. Never cached: a sign-out holds everywhere at once. */
export async function sessionToken(c: ApiContext, service: Service): Promise<Token | undefined> {
  const session = await readCookie(c);
  if (!session || (await askDatabase(service, (db) => hasSessionEnded(db, session.key)))) return undefined;
  return session.token;
}
