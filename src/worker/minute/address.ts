// A run that no operator's request started still needs the deployment's address for its event URLs.
import type { Runtime } from "../../engine/kernel/runtime.ts";
import type { Definitions } from "../../define/definition.ts";
import { sha256Hex } from "../../define/webhooks/hmac.ts";
import { readMark, writeMark } from "../../history/marks.ts";
import { visitDags } from "./visits.ts";

/** Tells all DAGs, since any task may make a URL for a step, if the address or the list of them has changed since they were told. */
export async function announceAddress(
  db: D1Database,
  runtime: Runtime,
  definitions: Definitions,
  baseUrl: string | undefined,
): Promise<void> {
  const dagIds = [...definitions.dags.keys()];
  if (baseUrl === undefined || dagIds.length === 0) return;
  const announcementOf = (address?: string): Promise<string> => sha256Hex(JSON.stringify([address, dagIds]));
  if ((await announcementOf(baseUrl)) === (await readMark(db, "base_url_announced"))) return;
  let told: string | undefined;
  let latest: string | undefined = baseUrl;
  // If the address moved meanwhile, these visits may have come after those with the new one.
  while (latest !== told) {
    await visitDags(runtime, dagIds, { baseUrl: latest });
    [told, latest] = [latest, await readMark(db, "base_url")];
  }
  await writeMark(db, "base_url_announced", await announcementOf(told));
}
