import { isSameSecret } from "../../engine/kernel/secrets/same-secret.ts";
import { perEnv, readVariable } from "./variables.ts";
import type { Role } from "../../contract/routes/route.ts";

/** One variable a token, since a secret cannot be read back to edit a list. */
const TOKEN_VARIABLE = /^BIDE_(?:TOKEN|(VIEWER|TRIGGER|OPERATOR)_TOKEN(?:_(\w+))?)$/;

export interface Token {
  variable: string;
  actor: string;
  role: Role;
  secret: string;
}

export const tokensOf = perEnv((env): Token[] =>
  Object.keys(env).flatMap((variable) => {
    const match = TOKEN_VARIABLE.exec(variable);
    const value = match && readVariable(env, variable);
    if (!value) return [];
    const role = (match[1]?.toLowerCase() ?? "operator") as Role;
    return [{ variable, role, actor: match[2]?.toLowerCase() ?? role, secret: value }];
  }),
);

export function findToken(env: object, text: string): Token | undefined {
  const given = text.trim();
  return tokensOf(env).find(({ secret }) => isSameSecret(secret, given));
}
