import { Refusal } from "../../engine/kernel/refusal.ts";
import { createMask } from "../../engine/kernel/secrets/mask.ts";
import { bodyText, formText } from "../../engine/kernel/values/body-text.ts";
import { parseExactJson } from "../../engine/kernel/values/exact-numbers.ts";
import { describeThrown } from "../../engine/kernel/values/thrown.ts";
import { checkKey } from "../dag/traits.ts";
import type { DagDefinition } from "../definition.ts";
import { DefinitionError } from "../errors.ts";
import { callable, oneOf, optionsOf, positiveDuration, readOptions, type Duration } from "../options/kinds.ts";
import { checkParams, parseParams } from "../params/check.ts";
import { sha256Hex } from "./hmac.ts";
import { type SignatureScheme, schemeNames } from "./schemes.ts";
import type { WebhookDefinition, WebhookRequest, WebhookResult } from "./types.ts";
import { type SecretSource, type Verdict, secretsIn, verifySignature } from "./verify.ts";

export interface WebhookDelivery {
  /** The parsed JSON. A number that a double would change, such as a long id, is a string of its digits. */
  body: unknown;
  /** No scheme signs these, apart from its own id and timestamp. */
  headers: Headers;
  env: Cloudflare.Env;
}

type Awaitable<Value> = Value | Promise<Value>;
type CustomCheck = (request: WebhookRequest) => Awaitable<boolean | { id: string }>;

export type WebhookOptions<Params = unknown, ParamsInput = unknown> = (
  | {
      scheme: SignatureScheme;
      /** A list during a rotation. While none is set, every delivery is refused. */
      secret: SecretSource;
      /** How far a signed timestamp may be from now. Default "5m". */
      tolerance?: Duration;
    }
  | {
      scheme: "custom";
      /** `{ id }` accepts a delivery under that id, `true` under the hash of its body. Anything else refuses it. */
      verify: CustomCheck;
    }
) & {
  /** A delivery for which this is false is acknowledged and starts nothing. */
  filter?: (delivery: WebhookDelivery) => Awaitable<boolean>;
  /** Makes the run's params. Default: the body. */
  map?: (delivery: WebhookDelivery) => Awaitable<ParamsInput>;
  /** Runs with the same key go one at a time, in order of arrival. */
  key?: (delivery: WebhookDelivery & { params: Params }) => string | number | undefined;
};

export const webhookOptions = optionsOf({
  scheme: oneOf([...schemeNames, "custom"]),
  secret: callable<SecretSource>().optional(),
  tolerance: positiveDuration.optional(),
  verify: callable<CustomCheck>().optional(),
  filter: callable<(delivery: WebhookDelivery) => unknown>().optional(),
  map: callable<(delivery: WebhookDelivery) => unknown>().optional(),
  key: callable<(delivery: WebhookDelivery & { params: unknown }) => unknown>().optional(),
});

const DEFAULT_TOLERANCE_MS = 5 * 60_000;
const PLAIN_ID = /^\w[\w.-]{0,127}$/;

async function verifyCustom(verify: CustomCheck, request: WebhookRequest): Promise<Verdict> {
  let answer: Awaited<ReturnType<CustomCheck>> | undefined;
  try {
    answer = await verify(request);
  } catch {
    // Libraries reject a bad signature by throwing, and their message is not for an unknown sender.
    return { refused: "The webhook's own check threw an error." };
  }
  if (answer === true) return {};
  if (answer && typeof answer.id === "string" && answer.id !== "") return { id: answer.id };
  return { refused: "The webhook's own check did not accept this delivery." };
}

function parseBody({ body, headers }: WebhookRequest, scheme: WebhookDefinition["scheme"]): unknown {
  const text = bodyText(body, headers.get("content-type"));
  // GitHub's default content type is a form with the JSON in one field.
  const field = scheme === "github" ? /^payload=([^&]*)/.exec(text)?.[1] : undefined;
  const json = field === undefined ? text : formText(field);
  return parseExactJson(json || "{}", "The webhook's body is not JSON", "quote");
}

/** A schema's `parse` is the usual way to read `body`, so a throw means that the body is not what was expected. */
async function callOwn(option: string, env: object, call: () => unknown): Promise<unknown> {
  try {
    return await call();
  } catch (error) {
    const cause = describeThrown(error, createMask(env, [])).message;
    throw new Refusal("invalid", `The webhook's ${option} threw on this body: ${cause}`);
  }
}

export function defineWebhook(where: string, dag: DagDefinition, options: unknown): WebhookDefinition {
  const { scheme, secret, tolerance, verify, filter, map, key } = readOptions(where, webhookOptions, options, [
    "webhook",
  ]);
  const toleranceMs = tolerance ?? DEFAULT_TOLERANCE_MS;
  let authenticate: (request: WebhookRequest) => Promise<Verdict>;
  if (scheme === "custom" && verify && !secret && tolerance === undefined) {
    authenticate = (request) => verifyCustom(verify, request);
  } else if (scheme !== "custom" && secret && !verify) {
    authenticate = (request) => verifySignature(scheme, secret, toleranceMs, request);
  } else {
    const needs =
      scheme === "custom" ? "verify, and no secret or tolerance" : "secret: (env) => env.YOUR_SECRET, and no verify";
    throw new DefinitionError(where, `a "${scheme}" webhook takes ${needs}.`);
  }

  async function receive(request: WebhookRequest): Promise<WebhookResult> {
    const verdict = await authenticate(request);
    if (verdict.refused !== undefined) return { type: "refused", reason: verdict.refused };
    const { headers, env } = request;
    if (scheme === "github" && headers.get("x-github-event") === "ping") return { type: "ignored" };
    const delivery = { body: parseBody(request, scheme), headers, env };
    if (filter && !(await callOwn("filter", env, () => filter(delivery)))) return { type: "ignored" };

    const params = checkParams(dag, map ? await callOwn("map", env, () => map(delivery)) : delivery.body, {
      strict: false,
    });
    const id = verdict.id ?? (scheme === "stripe" ? stripeEventId(delivery.body) : undefined);
    return {
      type: "delivery",
      id: id === undefined ? await sha256Hex(request.body) : await plainId(id),
      params,
      key:
        key &&
        checkKey(
          "The webhook's key",
          await callOwn("key", env, () => key({ ...delivery, params: parseParams(dag, params) })),
        ),
    };
  }
  return {
    scheme,
    toleranceMs: scheme === "custom" ? undefined : toleranceMs,
    hasFilter: filter !== undefined,
    hasMap: map !== undefined,
    hasKey: key !== undefined,
    hasSecret: (env) => !secret || secretsIn(env, secret).length > 0,
    receive,
  };
}

async function plainId(id: string): Promise<string> {
  if (PLAIN_ID.test(id)) return id;
  // UTF-8 spells every half of an emoji alike, which would make two deliveries one.
  return sha256Hex(id.isWellFormed() ? id : JSON.stringify(id));
}

function stripeEventId(body: unknown): string | undefined {
  const id = typeof body === "object" && body !== null && "id" in body ? body.id : undefined;
  return typeof id === "number" || (typeof id === "string" && id !== "") ? String(id) : undefined;
}
