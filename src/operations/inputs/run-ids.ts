import { limits } from "../../contract/limits.ts";
import { TICK_PREFIX } from "../../engine/kernel/names.ts";
import { Refusal } from "../../engine/kernel/refusal.ts";
import { show } from "../../engine/kernel/values/show.ts";

export const WEBHOOK_PREFIX = "webhook__";

/** A run under one of these would be taken for a tick, a delivery or an update that has yet to come. */
const RESERVED_PREFIXES = [TICK_PREFIX, WEBHOOK_PREFIX, "asset__"];

/** URL parsers and proxies rewrite slashes, and the rest cannot be seen or cannot be encoded. */
const UNUSABLE_CHARACTER = /[/\\\p{Cc}\p{Cf}\p{Cs}]/u;

function faultOf(runId: string): string | undefined {
  if (runId === "") return "is empty. Leave it out to get a random one";
  if (runId.length > limits.keyLength) return `has ${runId.length} characters, and the limit is ${limits.keyLength}`;
  if (runId === "." || runId === "..") return "could not be put in a URL. Choose another";
  if (UNUSABLE_CHARACTER.test(runId)) return "has a slash, a backslash or an invisible character. Remove it";
  if (runId !== runId.trim()) return "starts or ends with a space. Remove it";
  const prefix = RESERVED_PREFIXES.find((reserved) => runId.startsWith(reserved));
  return prefix && `starts with "${prefix}", which is kept for the runs that Bide starts. Choose another`;
}

export function checkRunId(runId: string): string {
  const fault = faultOf(runId);
  if (!fault) return runId;
  throw new Refusal("invalid", `The runId ${show(runId)} ${fault}.`, [{ field: "runId", message: `It ${fault}.` }]);
}
