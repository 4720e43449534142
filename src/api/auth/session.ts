// The cookie is a JWT signed with the token that signed in. Nothing is stored, and a new token ends its sessions.
import { deleteCookie, getCookie, setCookie } from "hono/cookie";
import type { CookieOptions } from "hono/utils/cookie";
import { decodeJwt, errors, jwtVerify, SignJWT } from "jose";
import { toBytes } from "../../define/webhooks/hmac.ts";
import type { ApiContext } from "../route.ts";
import { type Token, tokensOf } from "./tokens.ts";

const COOKIE = "bide_session";
const LIFETIME_SECONDS = 7 * 86_400;

const cookieOptions = (c: ApiContext, basePath: string): CookieOptions => ({
  path: basePath || "/",
  httpOnly: true,
  sameSite: "Strict",
  secure: c.req.url.startsWith("https:"),
});

export async function startSession(c: ApiContext, basePath: string, token: Token): Promise<void> {
  const jwt = await new SignJWT({ sub: token.variable })
    .setProtectedHeader({ alg: "HS256" })
    .setExpirationTime(`${LIFETIME_SECONDS}s`)
    .sign(toBytes(token.secret));
  setCookie(c, COOKIE, jwt, { ...cookieOptions(c, basePath), maxAge: LIFETIME_SECONDS });
}

export function endSession(c: ApiContext, basePath: string): void {
  deleteCookie(c, COOKIE, cookieOptions(c, basePath));
}

/** The token behind the request's cookie, if it has one that is still good. */
export async function sessionToken(c: ApiContext): Promise<Token | undefined> {
  const jwt = getCookie(c, COOKIE);
  if (!jwt) return undefined;
  try {
    const { sub } = decodeJwt(jwt);
    const token = tokensOf(c.env).find(({ variable }) => variable === sub);
    if (token) await jwtVerify(jwt, toBytes(token.secret), { algorithms: ["HS256"], requiredClaims: ["exp"] });
    return token;
  } catch (error) {
    if (error instanceof errors.JOSEError) return undefined;
    throw error;
  }
}
