// Stands in for what is in front of a deployed Worker: HTTPS, and Cloudflare Access. Its keys are made for each use.
import { exportJWK, generateKeyPair, SignJWT } from "jose";
import { convertV4MiniflareOptions, Miniflare, Response, type V4FetchHandler } from "miniflare";
import { COMPATIBILITY_DATE } from "../support/bindings.ts";

const ISSUER = "https://example-team.cloudflareaccess.com";
const team = await generateKeyPair("RS256");

export const ACCESS_VARS = {
  BIDE_ACCESS_TEAM: "example-team",
  BIDE_ACCESS_AUD: "this-app",
  BIDE_ACCESS_OPERATORS: "@ops.example.com",
};

/** The Worker's request for these is answered inside Miniflare. */
export const ACCESS_KEYS = {
  url: `${ISSUER}/cdn-cgi/access/certs`,
  keys: [{ ...(await exportJWK(team.publicKey)), kid: "current" }],
};

/** Whom Access lets in. "lapsed" is sent to Access's sign-in, and "off" is HTTPS alone. */
type Access = { email: string; aud?: string } | "lapsed" | "off";

const assertion = ({ email, aud = ACCESS_VARS.BIDE_ACCESS_AUD }: Exclude<Access, string>) =>
  new SignJWT({ iss: ISSUER, aud: [aud], email })
    .setProtectedHeader({ alg: "RS256", kid: "current" })
    .setExpirationTime("10m")
    .sign(team.privateKey);

export async function startEdge(bide: Miniflare) {
  const pass: V4FetchHandler = async (request) => {
    const { access } = edge;
    // Like Access's sign-in on its own origin, this is a redirect that `fetch` cannot follow to an end.
    if (access === "lapsed") return Response.redirect(request.url, 302);
    const headers = Object.fromEntries(request.headers);
    if (access !== "off") headers["cf-access-jwt-assertion"] = await assertion(access);
    const body = request.body && (await request.arrayBuffer());
    return bide.dispatchFetch(request.url, { method: request.method, headers, body });
  };
  // Miniflare brings a certificate of its own.
  const server = new Miniflare(
    convertV4MiniflareOptions({
      host: "127.0.0.1",
      port: 0,
      https: true,
      cf: false,
      telemetry: { enabled: false },
      logRequests: false,
      // Or it prints each time that Chromium first doubts the certificate.
      handleStructuredLogs: () => {},
      compatibilityDate: COMPATIBILITY_DATE,
      modules: true,
      script: "export default { fetch: (request, env) => env.PASS.fetch(request) }",
      serviceBindings: { PASS: pass },
    }),
  );
  const edge = { origin: (await server.ready).origin, access: "off" as Access, stop: () => server.dispose() };
  return edge;
}
