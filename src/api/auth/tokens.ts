import { perEnv, readVariable } from "../env.ts";
import type { Role } from "../schemas/system.ts";

/** One variable a token, since a secret cannot be read back to edit a list. */
const TOKEN_VARIABLE = /^BIDE_(?:TOKEN|(VIEWER|TRIGGER|OPERATOR)_TOKEN(?:_(\w+))?)$/;
const encoder = new TextEncoder();

export interface Token {
  variable: string;
  actor: string;
  role: Role;
  bytes: Uint8Array;
}

export const tokensOf = perEnv((env): Token[] =>
  Object.keys(env).flatMap((variable) => {
    const match = TOKEN_VARIABLE.exec(variable);
    const value = match && readVariable(env, variable);
    if (!value) return [];
    const role = (match[1]?.toLowerCase() ?? "operator") as Role;
    return [{ variable, role, actor: match[2]?.toLowerCase() ?? role, bytes: encoder.encode(value) }];
  }),
);

/** The time taken tells at most a token's length. */
export function findToken(env: object, text: string): Token | undefined {
  const given = encoder.encode(text.trim());
  return tokensOf(env).find(
    ({ bytes }) => bytes.length === given.length && crypto.subtle.timingSafeEqual(bytes, given),
  );
}
