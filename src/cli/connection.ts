import { type Client, createClient } from "../client/index.ts";
import { localUrl, localVars } from "./local-project.ts";

const ANSWER_TIMEOUT_MS = 60_000;

const isLocal = (url: string): boolean => ["localhost", "127.0.0.1", "[::1]"].includes(new URL(url).hostname);

/** BIDE_URL, or else the local server. No slash at the end. */
export function serverUrl(): string {
  const url = process.env.BIDE_URL?.trim() || localUrl();
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) {
    throw new Error(`BIDE_URL is "${url}", which is not an address such as https://bide.example.com.`);
  }
  return url.replace(/\/+$/, "");
}

/** A secret from the environment. Those in .dev.vars stand in for the local server only, and never leave the machine. */
export const secretNamed = (name: string): string | undefined =>
  process.env[name]?.trim() || (isLocal(serverUrl()) ? localVars()[name] : undefined) || undefined;

/** A service token, for a deployment behind Cloudflare Access. */
export function accessHeaders(): Record<string, string> {
  const { CF_ACCESS_CLIENT_ID: id, CF_ACCESS_CLIENT_SECRET: secret } = process.env;
  return id && secret ? { "cf-access-client-id": id, "cf-access-client-secret": secret } : {};
}

/** `fetch`, with an error that says where it tried and what to do. It follows no redirect, which could take secrets along. */
export async function reach(url: string, init: RequestInit): Promise<Response> {
  try {
    return await fetch(url, { ...init, redirect: "manual", signal: AbortSignal.timeout(ANSWER_TIMEOUT_MS) });
  } catch (error) {
    const { message, cause } = error as Error & { cause?: NodeJS.ErrnoException };
    const mend = isLocal(url) ? "Start it with `npm start`, or set BIDE_URL." : "Check BIDE_URL and the network.";
    throw new Error(
      `Cannot reach Bide at ${new URL(url).origin} (${cause?.code ?? cause?.message ?? message}). ${mend}`,
      {
        cause: error,
      },
    );
  }
}

export function connect(): Client {
  const baseUrl = serverUrl();
  const token = secretNamed("BIDE_TOKEN");
  const headers = accessHeaders();
  if (token === undefined && Object.keys(headers).length === 0) {
    const other = isLocal(baseUrl) ? ", or run this in a project where `npm start` has made .dev.vars" : "";
    throw new Error(`No token for ${baseUrl}. Set BIDE_TOKEN${other}.`);
  }
  // `fetch` would refuse it too, but with the token in its message.
  if (token !== undefined && /[^ -~]/.test(token)) {
    throw new Error("BIDE_TOKEN holds a line break or a character outside ASCII. Copy the token again.");
  }
  return createClient({ baseUrl, token, headers, fetch: reach });
}
