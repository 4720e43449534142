// How the examples reach the outside. Every address comes from a variable, so a deployment that sets none calls no one.
import { SkipError, type TaskContext, ensureOk } from "bide";

type Service = "WAREHOUSE_URL" | "LEDGER_URL" | "PARTNER_URL" | "SHOP_URL" | "SEARCH_URL" | "CRM_URL" | "DATABASES_URL";
type Caller = Pick<TaskContext, "env" | "signal" | "idempotencyKey">;

export function urlOf(env: Cloudflare.Env, service: Service, path: string): URL {
  const base = env[service];
  if (!base) throw new SkipError(`${service} is not set, so this example calls nothing.`);
  return new URL(path, base);
}

export async function getJson({ env, signal }: Caller, service: Service, path: string): Promise<unknown> {
  const response = await ensureOk(await fetch(urlOf(env, service, path), { signal }));
  return response.json();
}

/** A task runs at least once, so every write carries a key by which the service can drop a repeat. */
function post(caller: Caller, service: Service, path: string, body: unknown): Promise<Response> {
  return fetch(urlOf(caller.env, service, path), {
    method: "POST",
    headers: { "content-type": "application/json", "idempotency-key": caller.idempotencyKey },
    body: JSON.stringify(body),
    signal: caller.signal,
  }).then(ensureOk);
}

export async function postJson(caller: Caller, service: Service, path: string, body: unknown): Promise<void> {
  await (await post(caller, service, path, body)).body?.cancel();
}

/** A write whose answer is needed. */
export async function submitJson(caller: Caller, service: Service, path: string, body: unknown): Promise<unknown> {
  return (await post(caller, service, path, body)).json();
}
