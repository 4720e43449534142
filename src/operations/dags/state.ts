import { limits } from "../../contract/limits.ts";
import type { Answer, Input } from "../../contract/routes/index.ts";
import type { StateEntry } from "../../contract/views/steps.ts";
import { Refusal } from "../../engine/kernel/refusal.ts";
import { encodeJson } from "../../engine/kernel/values/json.ts";
import { show } from "../../engine/kernel/values/show.ts";
import { findDag, requireKnownDag } from "../inputs/names.ts";
import type { Scope } from "../service.ts";

function checkKey(key: string): string {
  if (key.length <= limits.keyLength && key.isWellFormed()) return key;
  throw new Refusal("invalid", `A key of the state has ${limits.keyLength} characters at most, but is ${show(key)}.`);
}

export async function listState(scope: Scope, { dagId, query }: Input<"listState">): Promise<Answer<"listState">> {
  await requireKnownDag(scope, dagId);
  return scope.callDag(dagId, "listState", query);
}

export async function getState(scope: Scope, { dagId, key }: Input<"getState">): Promise<Answer<"getState">> {
  await requireKnownDag(scope, dagId);
  return scope.callDag(dagId, "getState", { key: checkKey(key) });
}

export async function setState(
  scope: Scope,
  { dagId, key, query, body }: Input<"setState">,
): Promise<Answer<"setState">> {
  findDag(scope, dagId);
  const json = encodeJson(body.value, "The value") ?? "null";
  return (await scope.callDag(dagId, "setState", {
    ...query,
    key: checkKey(key),
    json,
    actor: scope.actor,
  })) as StateEntry;
}

export async function deleteState(scope: Scope, { dagId, key, query }: Input<"deleteState">): Promise<void> {
  await requireKnownDag(scope, dagId);
  await scope.callDag(dagId, "setState", { ...query, key: checkKey(key), json: null, actor: scope.actor });
}
