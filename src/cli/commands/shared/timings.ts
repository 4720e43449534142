import type { Timings } from "../../../client/index.ts";

const time = (ms: number | null): string => (ms === null ? "not timed" : `${ms}ms`);

export function describeTimings({ queueDelayMs, callMs, commitMs, runnerStartMs, platform }: Timings): string {
  const options = Object.entries(platform).map(([name, value]) => `${name}: "${value}"`);
  return [
    `Queue delivery ${time(queueDelayMs)}, call ${time(callMs)}, commit ${time(commitMs)}, runner's start ${time(runnerStartMs)}. For createTestKit():`,
    `platform: { ${options.join(", ")} },`,
  ].join("\n");
}
