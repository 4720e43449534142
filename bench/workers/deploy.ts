import { env } from "cloudflare:workers";
import { createScheduler, type SchedulerOptions } from "bide";
import { type Deployable, meterScheduler } from "../meter/scheduler.ts";
import type { BenchSettings } from "./settings.ts";

export const settings = JSON.parse((env as { BENCH?: string }).BENCH ?? "{}") as BenchSettings;

/** The scheduler as it is, unless the section asked for the meter. Nothing is timed with the meter on. */
export function deploy(options: SchedulerOptions): Deployable {
  const scheduler = createScheduler({ ...options, ...(settings.retention && { retention: settings.retention }) });
  return settings.metered ? meterScheduler(scheduler) : scheduler;
}
