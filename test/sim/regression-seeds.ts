/** Seeds that found a fault in the engine. A change to what is drawn makes them ordinary seeds. */
export const regressionSeeds = [
  // An admission that was repeated after a lost reply passed a pool's rate limit.
  927, 1009,
  // A circuit whose alarm was dropped never reached history.
  1713,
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
];
