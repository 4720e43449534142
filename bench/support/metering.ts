// Reading the meter of a server that was started with `metered`.
import { type Reading, subtract, type Usage } from "../meter/usage.ts";
import type { Server } from "./server.ts";
import { poll } from "./timing.ts";

export const readMeter = async (server: Server): Promise<Reading> =>
  (await (await server.fetch("/bench/meter")).json()) as Reading;

/** Waits until nothing is under way, and no alarm is set for the next `calmMs`. */
export function settled(server: Server, calmMs = 2_000): Promise<Reading> {
  let before = "";
  return poll("the scheduler to settle", 100, async () => {
    const reading = await readMeter(server);
    const unchanged = before === (before = JSON.stringify(reading.usage));
    return unchanged && reading.busy === 0 && (reading.nextAlarmMs ?? Infinity) > Date.now() + calmMs && reading;
  });
}

/** What `action` used, with all that it set off. */
export async function usageOf(server: Server, action: () => Promise<unknown>, calmMs?: number): Promise<Usage> {
  const before = await settled(server, calmMs);
  await action();
  return subtract((await settled(server, calmMs)).usage, before.usage);
}
