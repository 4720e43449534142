import type { Alert } from "../../contract/alert.ts";
import { digest } from "../../engine/kernel/values/digest.ts";
import type { AlertChannel } from "../definition.ts";
import { callable, optionsOf, readOptions } from "../options/kinds.ts";
import { ensureOk } from "../policy/http-error.ts";
import { sha256Hex } from "../webhooks/hmac.ts";
import { signWebhook } from "../webhooks/schemes.ts";

/** Reads a variable or a secret of the Worker. */
export type FromEnv = (env: Cloudflare.Env) => string | undefined;

const fromEnv = callable<FromEnv>();

/** The channels that are made here have the same code, so they are told apart by how they find their URL. */
const urlSources = new WeakMap<AlertChannel, FromEnv>();

function postingTo(url: FromEnv, channel: AlertChannel): AlertChannel {
  urlSources.set(channel, url);
  return channel;
}

/** What a channel is known by after a deploy. */
export const markOf = (channel: AlertChannel): string =>
  digest([channel.name, channel, urlSources.get(channel)].map(String).join("\n"));

function required(what: string, value: string | undefined): string {
  if (value) return value;
  throw new Error(`${what} is not set.`);
}

async function post(url: string, body: string, headers: Record<string, string>, signal: AbortSignal): Promise<void> {
  // A redirect that is followed turns the POST into a GET, which would pass for a delivery.
  const request = { method: "POST", redirect: "manual", body, signal } as const;
  const response = await ensureOk(
    await fetch(url, { ...request, headers: { "content-type": "application/json", ...headers } }),
  );
  await response.body?.cancel();
}

/** Slack reads "<…>" as a link or a mention, and an alert can quote any error. */
const escapeForSlack = (text: string): string =>
  text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

/** Posts each alert to a Slack incoming webhook. */
export function slackAlerts(options: { url: FromEnv }): AlertChannel {
  const { url } = readOptions("slackAlerts()", optionsOf({ url: fromEnv }), options);
  return postingTo(url, async ({ message }: Alert, { env, signal }) => {
    const body = JSON.stringify({ text: escapeForSlack(message), mrkdwn: false, unfurl_links: false });
    await post(required("The url of slackAlerts()", url(env)), body, {}, signal);
  });
}

/** Posts each alert as JSON, signed by Standard Webhooks. Its `webhook-id` is the same on every attempt. */
export function webhookAlerts(options: { url: FromEnv; secret: FromEnv }): AlertChannel {
  const { url, secret } = readOptions("webhookAlerts()", optionsOf({ url: fromEnv, secret: fromEnv }), options);
  return postingTo(url, async (alert: Alert, { env, signal }) => {
    const body = JSON.stringify(alert);
    const headers = await signWebhook("standard", {
      secret: required("The secret of webhookAlerts()", secret(env)),
      // An alert's id can hold a user's run id or key, and a header cannot hold every text.
      id: `alert_${await sha256Hex(alert.id)}`,
      body,
    });
    await post(required("The url of webhookAlerts()", url(env)), body, headers, signal);
  });
}
