/** Every threshold of size in the engine. The simulator shrinks them, so that small runs cross them all. */
export const defaultSizes = {
  /** Instances in one stored row. Stored runs depend on it, so only a test may change it. */
  page: 64,
  /** Longer params and outputs have a row of their own. */
  inlineLength: 256,
  /** A mapped task keeps a longer list in parts of about this length. */
  listPartLength: 16_000,
  listCacheLength: 4_000_000,
  itemKeysPerRow: 5_000,
  /** Steps share a row up to this length, so that a pass reads few. */
  stepRowLength: 8_000,
  /** How much of a journal comes with its lease, and how much with each further call. */
  stepLeaseLength: 32_000,
  stepPageLength: 2 * 1024 * 1024,

  // In instances, of some hundred bytes each. A run counts as ten more than it has tasks.
  /** What a DagObject holds in memory. */
  memory: 40_000,
  /** No new run starts while this much has work to hand out or under way. Items do not count. */
  busy: 20_000,
  /** What one step of a commit takes into memory, before it leaves the rest to the next commit. */
  step: 12_000,
  /** No list is mapped while this many instances are queued, which no one run has. For a backfill, `busy` counts. */
  queued: 300_000,
  /** How many instances of one run are handed out before other runs get their turn. */
  turn: 64,

  /** A longer value is sent once in a reply, however many leases need it. */
  sharedValueLength: 1_000,
  /** A reply takes no further lease once it is this long. */
  replyLength: 4 * 1024 * 1024,
  ticksPerCommit: 200,
  rowsPerScan: 500,
  noticesPerBatch: 500,
  batchesPerDelivery: 20,
  deliveriesPerReply: 100,
  wakesPerAlarm: 500,
  /** In characters, which take up to three bytes each: well within a row's 2 MB. */
  outboxRowLength: 256 * 1024,
  historyBatchLength: 1024 * 1024,
};

export type Sizes = typeof defaultSizes;
