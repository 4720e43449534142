import { HTTPException } from "hono/http-exception";
import type { Role } from "../../contract/routes/route.ts";
import type { Identity } from "../../contract/routes/session.ts";
import { Refusal } from "../../engine/kernel/refusal.ts";
import { findToken, type Token, tokensOf } from "../../operations/deployment/tokens.ts";
import type { Service } from "../../operations/service.ts";
import { type ApiContext, originOf } from "../http/context.ts";
import { accessIdentity, accessOf } from "./access.ts";
import { sessionToken } from "./session.ts";

const BEARER = /^bearer +/i;

const NO_TOKEN_SET =
  "No token is set, so the API is closed. Set one with `wrangler secret put BIDE_TOKEN`, or locally as BIDE_TOKEN in .dev.vars.";

function unauthorized(c: ApiContext, message: string): HTTPException {
  const isClosed = tokensOf(c.env).length === 0 && !accessOf(c.env);
  return new HTTPException(401, { message: isClosed ? NO_TOKEN_SET : message });
}

export const identityOf = ({ actor, role }: Token, via: Identity["via"]): Identity => ({ actor, role, via });

export function requireToken(c: ApiContext, text: string): Token {
  const token = findToken(c.env, text);
  if (!token) throw unauthorized(c, "The token is not one of this deployment's. Check it against BIDE_TOKEN.");
  return token;
}

/** A browser adds cookies, Access's too, to requests that other sites' pages make. It also says when it does. */
export function refuseOtherOrigins(c: ApiContext): void {
  const site = c.req.header("sec-fetch-site");
  const origin = c.req.header("origin");
  const isOwn = site ? site === "same-origin" || site === "none" : origin === undefined || origin === originOf(c);
  if (!isOwn) throw new Refusal("forbidden", "A request from another origin cannot use a sign-in. Send a token.");
}

/** Apart from `identify` because it needs no await, and programs that send many requests send a token. */
export function identifyBearer(c: ApiContext): Identity | undefined {
  const header = c.req.header("authorization");
  if (header === undefined || !BEARER.test(header)) return undefined;
  return identityOf(requireToken(c, header.replace(BEARER, "")), "token");
}

/** By the session cookie, or else by Cloudflare Access. */
export async function identify(c: ApiContext, service: Service): Promise<Identity> {
  const token = await sessionToken(c, service);
  const access = accessOf(c.env);
  const jwt = c.req.header("cf-access-jwt-assertion");
  const identity = token ? identityOf(token, "cookie") : access && jwt && (await accessIdentity(jwt, access));
  if (!identity) throw unauthorized(c, "Send a token, as in `Authorization: Bearer <BIDE_TOKEN>`, or sign in.");
  refuseOtherOrigins(c);
  return identity;
}

export function authorize(identity: Identity, alsoAllowed: readonly Role[]): Identity {
  const { actor, role } = identity;
  if (role === "operator" || alsoAllowed.includes(role)) return identity;
  const needed = [...alsoAllowed, "operator"].join(" or ");
  throw new Refusal("forbidden", `This needs the role ${needed}, and "${actor}" has the role ${role}.`);
}
