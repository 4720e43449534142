/** What Cloudflare bills, counted since the isolate started. */
export const noUsage = () => ({
  /** Invocations of the Worker: HTTP requests, queue batches and cron firings. */
  workerRequests: 0,
  /** Calls to objects, and their alarms. */
  objectRequests: 0,
  /** Wall time during which an object had a call or an alarm under way, added up over the objects. */
  objectMs: 0,
  objectRowsRead: 0,
  /** Each put, delete and alarm set. */
  objectRowsWritten: 0,
  d1RowsRead: 0,
  /** As D1 reports them, so with index entries and deletes. */
  d1RowsWritten: 0,
  /** A message is written, read and deleted. */
  queueOperations: 0,
});
export type Usage = ReturnType<typeof noUsage>;

export interface Reading {
  usage: Usage;
  /** Calls and queue messages under way. */
  busy: number;
  /** The earliest alarm that is set. */
  nextAlarmMs: number | null;
  objectBytes: number;
  d1Bytes: number;
}

export const meterNames = Object.keys(noUsage()) as (keyof Usage)[];

const mapUsage = (value: (meter: keyof Usage) => number): Usage =>
  Object.fromEntries(meterNames.map((meter) => [meter, value(meter)])) as Usage;

export const subtract = (after: Usage, before: Usage): Usage => mapUsage((meter) => after[meter] - before[meter]);

export const scale = (usage: Usage, factor: number): Usage => mapUsage((meter) => usage[meter] * factor);
