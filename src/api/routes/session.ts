import { identityOf, refuseOtherOrigins, requireToken } from "../auth/identify.ts";
import { endSession, startSession } from "../auth/session.ts";
import { ALL_ROLES, route } from "../route.ts";
import { identityView, signInBody } from "../schemas/system.ts";

export const sessionRoutes = [
  route(
    {
      id: "me",
      method: "get",
      path: "/api/v1/me",
      summary: "Read who the caller is",
      allow: ALL_ROLES,
      response: identityView,
      standsAlone: true,
    },
    ({ identity }) => identity,
  ),
  route(
    {
      id: "signIn",
      method: "post",
      path: "/api/v1/session",
      summary: "Trade a token for a session cookie",
      allow: "anyone",
      body: signInBody,
      maxBodyBytes: 4_096,
      response: identityView,
      standsAlone: true,
    },
    async ({ c, service, body }) => {
      refuseOtherOrigins(c);
      const token = requireToken(c, body.token);
      await startSession(c, service.definitions.basePath, token);
      return identityOf(token, "cookie");
    },
  ),
  route(
    {
      id: "signOut",
      method: "delete",
      path: "/api/v1/session",
      summary: "End the session, and remove its cookie",
      allow: "anyone",
      standsAlone: true,
    },
    ({ c, service }) => {
      refuseOtherOrigins(c);
      return endSession(c, service.definitions.basePath);
    },
  ),
];
