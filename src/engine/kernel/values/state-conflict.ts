import type { Outcome } from "../../../contract/protocol.ts";

/** How a try ends whose `state.set` would lose someone else's update. */
export const stateConflict = (key: string): Outcome => ({
  type: "error",
  error: {
    name: "StateConflictError",
    message:
      `The state's key ${JSON.stringify(key)} was changed by someone else after this task had read it, so it was not set. ` +
      "The next try starts over. To keep runs apart, use overlap or concurrency.",
  },
  decision: { action: "default", countsAsFailure: false },
  startsOver: true,
});
