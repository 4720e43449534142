import { type Client, createClient, type Reply } from "../../client/index.ts";
import { localUrl, localVars } from "../project/local.ts";
import { printWarning } from "../terminal/output.ts";
import { quickFetch } from "./quick-fetch.ts";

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

/** A request whose error says where it tried and what to do. */
export async function reach(url: string, init: RequestInit): Promise<Reply> {
  try {
    return await quickFetch(url, init);
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    const mend = isLocal(url) ? "Start it with `npm start`, or set BIDE_URL." : "Check BIDE_URL and the network.";
    throw new Error(`Cannot reach Bide at ${new URL(url).origin} (${code ?? message}). ${mend}`, { cause: error });
  }
}

let warnedOfStale = false;

/** Here and not in each command, so that none can print a stale list without saying so. */
async function reachAndWarn(url: string, init: RequestInit): Promise<Reply> {
  const reply = await reach(url, init);
  async function json(): Promise<unknown> {
    const answer = JSON.parse(await reply.text()) as { stale?: boolean } | null;
    if (answer?.stale && !warnedOfStale) {
      warnedOfStale = true;
      printWarning("History is behind, so the latest changes may be missing. `bide doctor` looks for the cause.");
    }
    return answer;
  }
  return Object.assign(reply, { json });
}

export function connect(): Client {
  const baseUrl = serverUrl();
  const token = secretNamed("BIDE_TOKEN");
  const headers = accessHeaders();
  if (token === undefined && Object.keys(headers).length === 0) {
    const other = isLocal(baseUrl) ? ", or run this in a project where `npm start` has made .dev.vars" : "";
    throw new Error(`No token for ${baseUrl}. Set BIDE_TOKEN${other}.`);
  }
  // Else this would be reported as a server that cannot be reached.
  if (token !== undefined && /[^ -~]/.test(token)) {
    throw new Error("BIDE_TOKEN holds a line break or a character outside ASCII. Copy the token again.");
  }
  return createClient({ baseUrl, token, headers, fetch: reachAndWarn });
}
