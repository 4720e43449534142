/** Seeds that found a fault in the engine. A change to what is drawn makes them ordinary seeds. */
export const regressionSeeds = [
  // An admission that was repeated after a lost reply passed a pool's rate limit.
  927, 1009,
  // A circuit whose alarm was dropped never reached history.
  1713,
  // The simulator's own: it gave up on twenty runs in a line that were still being worked off.
  7001620,
  // A lease that arrived after it had run out was started.
  165, 3288, 5471, 5531, 5898,
  // A late write from an evicted object brought a deleted run back in history.
  2408, 4345, 4408,
  // Under a cap, a run that waited by dependsOnPast kept its place from the run that it waited for.
  1065, 2772, 3568, 3787, 4602, 5225,
  // The same with an ordering key.
  6783,
  // A run that was queued when a deploy added dependsOnPast was passed over as the run before.
  1829,
  // Runs that were queued before that deploy were not in the order of their dates.
  29592,
  // An eviction forgot that a cancelled task still held its concurrency slot.
  43755,
  // A probe that was cleared while it ran was started again beside itself.
  87692,
  // A lease was lost after a deploy had removed its task, and its pool was not told.
  99532,
];

export const meaningRegressionSeeds = {
  repairs: [
    // A consumer with newer code than the object filled in a new default by itself.
    11, 22,
    // A task that a clear put after a wait took that wait's approval of older work.
    953, 1817,
    // The URLs of a map's items outlived a mark that replaced its output.
    1629, 4215,
    // An event outlived a clear of its URL's maker, which had not reported yet or had been lost.
    1693, 15997,
    // An event outlived a task that a clear redid because a deploy had changed its form.
    23681, 31166,
    // A task ran against a trigger rule that a deploy had given it.
    1162, 2212, 5678,
    // A key that fresh had replaced was given to a further equal item.
    3745, 3917,
    // A task that left the graph and came back returned to the keys that fresh had replaced.
    14685, 16407,
    // Items lost their keys in a clear under a deploy that lacked their itemKey.
    14375, 14898, 17363,
    // A clear of one item took back a list that had been marked, and the map over it went on with its other items.
    2002566,
  ],
  intervals: [
    // The ticks that an earlier startDate added did not join the first run of an older schedule.
    31, 46, 85,
    // The same, and a first tick left out, when the schedule changed again before they had run.
    2094, 2337,
    // A run whose interval a backfill made longer kept its key, so the added time was never loaded.
    416, 494,
    // A backfill left the time since a change of schedule to a next run that never came.
    528,
    // Catchup did the same with the ticks that it still owed.
    5825, 6598,
  ],
  steps: [
    // A lost execution's watch arrived after the wait had been answered, and was kept for ever.
    1065,
    // A teardown that was cleared by itself no longer counted as having torn down.
    1986,
  ],
};
