import type { Input } from "../../contract/routes/index.ts";
import type { Identity } from "../../contract/routes/session.ts";
import { identityOf, refuseOtherOrigins, requireToken } from "../auth/identify.ts";
import { endSession, startSession } from "../auth/session.ts";
import type { HttpScope } from "../http/context.ts";

export async function signIn({ c, definitions }: HttpScope, { body }: Input<"signIn">): Promise<Identity> {
  refuseOtherOrigins(c);
  const token = requireToken(c, body.token);
  await startSession(c, definitions.basePath, token);
  return identityOf(token, "cookie");
}

export function signOut(scope: HttpScope): Promise<void> {
  refuseOtherOrigins(scope.c);
  return endSession(scope.c, scope);
}
