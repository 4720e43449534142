import type { SignatureScheme } from "./schemes.ts";

export interface WebhookRequest {
  /** The bytes as they arrived. */
  body: Uint8Array;
  headers: Headers;
  env: Cloudflare.Env;
  nowMs: number;
}

export type WebhookResult =
  /** Not authentic. The reason holds nothing secret. */
  | { type: "refused"; reason: string }
  | { type: "ignored" }
  /** `id` is the same for every copy of a delivery, and fits in a run id. `params` is checked JSON. */
  | { type: "delivery"; id: string; params: string; key?: string };

export interface WebhookDefinition {
  scheme: SignatureScheme | "custom";
  /** Undefined for a custom check. */
  toleranceMs?: number;
  hasFilter: boolean;
  hasMap: boolean;
  hasKey: boolean;
  /** Always true for a custom check. */
  hasSecret: (env: Cloudflare.Env) => boolean;
  /** Throws a Refusal for an authentic delivery whose body cannot become params. */
  receive: (request: WebhookRequest) => Promise<WebhookResult>;
}
