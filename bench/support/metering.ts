// Reading the meter of a server that was started with `metered`.
import { type Reading, subtract, type Usage } from "../meter/usage.ts";
import type { Server } from "./server.ts";
import { poll } from "./timing.ts";

export const readMeter = async (server: Server): Promise<Reading> =>
  (await (await server.fetch("/bench/meter")).json()) as Reading;

/** Waits until nothing is under way, and no alarm is set for the next `calmMs`. */
export function settled(server: Server, calmMs = 2_000): Promise<Reading> {
  let before = "";
  let last: Reading | undefined;
  return poll("the scheduler to settle", 100, async () => {
    const reading = (last = await readMeter(server));
    const unchanged = before === (before = JSON.stringify(reading.usage));
    return unchanged && reading.busy === 0 && (reading.nextAlarmMs ?? Infinity) > Date.now() + calmMs && reading;
  }).catch((cause: unknown) => {
    // No minute trigger runs here, so an alarm that workerd drops stays overdue for good.
    const alarm = last?.nextAlarmMs ? `in ${last.nextAlarmMs - Date.now()} ms` : "not set";
    throw new Error(`${last?.busy} calls or messages are under way, and the next alarm is ${alarm}.`, { cause });
  });
}

/** What `action` used, with all that it set off. */
export async function usageOf(server: Server, action: () => Promise<unknown>, calmMs?: number): Promise<Usage> {
  const before = await settled(server, calmMs);
  await action();
  return subtract((await settled(server, calmMs)).usage, before.usage);
}
