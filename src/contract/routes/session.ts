import { z } from "zod";
import { ALL_ROLES, roles, type RouteTable } from "./route.ts";

const identityView = z
  .object({
    actor: z.string().describe("The name in the audit trail."),
    role: z.enum(roles),
    via: z.enum(["token", "cookie", "access"]),
  })
  .meta({ id: "Identity" });
export type Identity = z.infer<typeof identityView>;

const signInBody = z.strictObject({ token: z.string().max(2_000) });

export const sessionRoutes = {
  me: {
    method: "GET",
    path: "/api/v1/me",
    summary: "Read who the caller is",
    allow: ALL_ROLES,
    response: identityView,
    standsAlone: true,
  },
  signIn: {
    method: "POST",
    path: "/api/v1/session",
    summary: "Trade a token for a session cookie",
    allow: "anyone",
    body: signInBody,
    maxBodyBytes: 4_096,
    response: identityView,
    standsAlone: true,
  },
  signOut: {
    method: "DELETE",
    path: "/api/v1/session",
    summary: "End the session, and remove its cookie",
    allow: "anyone",
    standsAlone: true,
  },
} as const satisfies RouteTable;
