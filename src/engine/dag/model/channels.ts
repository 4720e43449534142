/** A channel is a stored list of the instances that wait for the same thing. */
export const channels = {
  concurrency: (taskId: string): string => `concurrency:${taskId}`,
  guard: (name: string): string => `guard:${name}`,
  skippedBy: (name: string): string => `skipped:${name}`,
  past: "past",
  room: "room",
};

/** The channel for a backfill's instances, which is served when the live one is empty. */
export const behindLive = (channel: string): string => `${channel}:backfill`;

/** Its instances compete for something, so they go by priority and their keys take turns. */
export const isContested = (channel: string): boolean =>
  channel !== channels.past && !channel.startsWith(channels.skippedBy(""));
